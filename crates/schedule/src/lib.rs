//! When a schedule runs, and the names that depend on its run time. It reads no clock.

mod cron;
mod english;
mod pattern;
mod recurrence;
mod sql;
mod template;
#[cfg(test)]
mod tests;
mod timetable;

pub use pattern::Pattern;
pub use recurrence::Recurrence;
pub use sql::SqlTemplate;
pub use template::Template;
pub use timetable::Timetable;
