mod fixture;
mod folder;
mod objects;
mod processes;
mod tables;
mod work;
