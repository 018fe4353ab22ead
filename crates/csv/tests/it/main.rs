mod agreement;
mod generate;
mod harness;
mod rules;
