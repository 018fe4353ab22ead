mod agreement;
mod detection;
mod generate;
mod harness;
mod rules;
