mod edits;
mod fixture;
mod folder;
mod migrations;
mod objects;
mod processes;
mod tables;
mod work;
