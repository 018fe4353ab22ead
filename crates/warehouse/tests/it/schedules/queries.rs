use std::{fs, thread};

use loadbay_api::{Caller, ManualRuns, Role, TimeRange, TransferState, Transfers};
use loadbay_schema::Reason;
use serde_json::{Value, json};

use super::{config, parent, succeeded, tick, time};
use crate::fixture::Fixture;

const DAILY_LOAD: &str = "LOAD DATA INTO d.t (day STRING) \
                          FROM FILES (format = 'CSV', uris = ['gs://box/export-{run_date}.csv'])";

fn appending(sql: &str) -> Value {
    json!({"query": sql, "destination_table_name_template": "t"})
}

#[test]
fn after_downtime_each_days_file_is_loaded_in_order_across_a_months_end() {
    let fixture = Fixture::at("2024-02-27T12:00Z");
    fixture.add("every day 03:00", json!({"query": DAILY_LOAD}));
    for day in ["20240228", "20240229", "20240302"] {
        fixture.put(&format!("export-{day}.csv"), day);
    }
    assert!(fixture.tick_at("2024-02-28T02:59:59Z").is_empty());

    let runs = fixture.tick_at("2024-03-02T03:00Z");
    let outcomes = Vec::from_iter(runs.iter().map(|run| (run.state, run.loadbay.rows)));
    let (loaded, missing) = ((TransferState::Succeeded, Some(1)), (TransferState::Failed, None));
    assert_eq!(outcomes, [loaded, loaded, missing, loaded]);
    assert!(runs[2].error_status.as_ref().unwrap().message.contains("export-20240301.csv"));
    assert_eq!(fixture.rows(), ["20240228", "20240229", "20240302"]);
    assert!(tick(&fixture.warehouse).is_empty());
}

#[test]
fn after_downtime_a_schedule_that_ignores_its_time_runs_once() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    fixture.add("every 10 minutes", appending("SELECT 1 AS n -- not @run_time"));
    let runs = fixture.tick_at("2025-06-01T08:19Z");
    assert_eq!(succeeded(&runs), ["2025-06-01 08:10"]);
    assert_eq!(runs[0].loadbay.rows, Some(1));
    assert_eq!(succeeded(&fixture.tick_at("2025-06-01T08:20Z")), ["2025-06-01 08:20"]);
}

/// Berlin's clocks went forward on 2024-03-31.
#[test]
fn the_run_date_and_templates_follow_the_zone_through_daylight_saving() {
    let fixture = Fixture::at("2024-03-30T12:00Z");
    let params = json!({
        "query": "SELECT FORMAT_TIMESTAMP('%d %R', @run_time) AS time, @run_date AS day",
        "destination_table_name_template": "t_{run_date}",
        "loadbay": {"timeZone": "Europe/Berlin"},
    });
    fixture.add("every day 00:30", params);
    succeeded(&fixture.tick_at("2024-04-01T12:00Z"));
    assert_eq!(fixture.select("SELECT * FROM d.t_20240331"), ["30 23:30,2024-03-31"]);
    assert_eq!(fixture.select("SELECT * FROM d.t_20240401"), ["31 22:30,2024-04-01"]);
}

#[test]
fn a_pause_leaves_times_out_and_a_backfill_makes_them_up() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    let (warehouse, sql) = (&fixture.warehouse, "SELECT @run_date AS day");
    let name = fixture.add("0 6 L * *", appending(sql));
    assert_eq!(warehouse.disable_transfer(&name, true).unwrap().next_run_time, None);
    assert!(fixture.tick_at("2024-04-10T00:00Z").is_empty());
    let resumed = warehouse.disable_transfer(&name, false).unwrap();
    assert_eq!(resumed.next_run_time, Some(time("2024-04-30T06:00Z")));

    let backfill = |end| {
        let range = TimeRange { start_time: time("2024-01-31T06:00Z"), end_time: time(end) };
        warehouse.start_runs(
            &name,
            &ManualRuns { requested_time_range: Some(range), ..Default::default() },
        )
    };
    assert!(backfill("2024-05-01T00:00Z").unwrap_err().message.contains("in the future"));
    let runs = backfill("2024-03-31T06:00Z").unwrap();
    warehouse.wait_for_run(&name, runs[1].id()).unwrap();
    assert_eq!(fixture.rows(), ["2024-01-31", "2024-02-29"]);
}

#[test]
fn runs_keep_between_the_start_and_the_end() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    let mut config = config("every 6 hours", appending("SELECT @run_time AS t"));
    config.schedule_options.start_time = Some(time("2024-01-05T01:00Z"));
    config.schedule_options.end_time = Some(time("2024-01-05T07:00Z"));
    fixture.warehouse.create_transfer(&parent(), &config).unwrap();
    let runs = fixture.tick_at("2024-02-01T00:00Z");
    assert_eq!(succeeded(&runs), ["2024-01-05 01:00", "2024-01-05 07:00"]);
}

#[test]
fn several_processes_on_one_folder_run_each_time_once() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    fixture.add("every hour", appending("SELECT EXTRACT(HOUR FROM @run_time) AS hour"));
    fixture.set_time(time("2024-01-01T12:00Z").as_millisecond());
    thread::scope(|scope| {
        for other in [(); 3].map(|()| fixture.reopen()) {
            scope.spawn(move || tick(&other));
        }
    });
    assert_eq!(fixture.rows(), Vec::from_iter((1..=12).map(|hour| hour.to_string())));
}

/// Runs `sql` at 01:00 while no object can be read, and again once they can.
fn with_a_passing_fault(sql: &str) -> (Fixture, Vec<(TransferState, u32)>) {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    fixture.put("source.csv", "7");
    fixture.execute("CREATE TABLE t (n INT64)");
    fixture.add("every hour", json!({"query": sql}));
    let (objects, aside) = (fixture.path("data/objects"), fixture.path("aside"));
    fs::rename(&objects, &aside).unwrap();
    fs::write(&objects, "").unwrap();
    let mut attempts = fixture.tick_at("2024-01-01T01:00Z");
    fs::remove_file(&objects).unwrap();
    fs::rename(&aside, &objects).unwrap();
    assert!(tick(&fixture.warehouse).is_empty());
    attempts.extend(fixture.tick_at("2024-01-01T01:00:01Z"));
    (fixture, attempts.iter().map(|run| (run.state, run.loadbay.attempt)).collect())
}

#[test]
fn a_passing_fault_is_retried_unless_a_script_is_half_done() {
    let load =
        "LOAD DATA INTO d.t (n INT64) FROM FILES (format = 'CSV', uris = ['gs://box/source.csv'])";
    let no_change = "SELECT 1; CREATE TEMP TABLE u AS SELECT 1 AS n;
        CREATE TEMP FUNCTION f() AS (1); CREATE TABLE IF NOT EXISTS d.t (n INT64);
        BEGIN TRANSACTION; INSERT d.t VALUES (1); ROLLBACK TRANSACTION";
    let staged = load.replace("d.t", "TEMP TABLE u") + "; INSERT d.t SELECT n FROM u";
    for sql in [load.to_owned(), format!("{no_change}; {load}"), staged] {
        let (fixture, attempts) = with_a_passing_fault(&sql);
        assert_eq!(attempts, [(TransferState::Pending, 1), (TransferState::Succeeded, 2)]);
        assert_eq!(fixture.rows(), ["7"]);
        let report = fixture.warehouse.list_transfers(&parent()).unwrap().remove(0).loadbay;
        let last_run = report.unwrap().last_run.unwrap().loadbay;
        assert_eq!((last_run.files, last_run.rows), (Some(1), Some(1)));
    }
    for change in [
        "CREATE TABLE d.u (n INT64)",
        "CREATE FUNCTION d.f() AS (1)",
        "INSERT d.t VALUES (1)",
        "BEGIN TRANSACTION; INSERT d.t VALUES (1); COMMIT TRANSACTION",
    ] {
        let (_, attempts) = with_a_passing_fault(&format!("{change}; {load}"));
        assert_eq!(attempts, [(TransferState::Failed, 1)], "{change}");
    }
}

#[test]
fn what_could_never_run_is_refused() {
    let refusal =
        |schedule, params| Fixture::with_exact(true).try_add(schedule, params).unwrap_err().message;
    for (schedule, params, words) in [
        ("every 4 minutes", json!({"query": "SELECT 1"}), "at least 5 minutes"),
        ("30 of feb 00:00", json!({"query": "SELECT 1"}), "no run time"),
        ("every hour", json!({"query": DAILY_LOAD.replace("box", "absent")}), "gs://absent/"),
        ("every hour", json!({"query": "SELEKT 1"}), "Syntax error"),
        ("every hour", json!({"query": "SELECT * FROM d.absent"}), "Not found: Table"),
        ("every hour", json!({"query": "SELECT 1", "quote": "'"}), "params.quote does not apply"),
        ("every hour", json!({"query": "SELECT 1", "loadbay": {"timeZone": "Mars"}}), "time zone"),
    ] {
        let message = refusal(schedule, params);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_run_has_its_owners_roles_and_lends_them_to_no_one() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    let caller = |roles: &[Role]| {
        fixture.warehouse.schedules(Caller { name: "someone".into(), roles: roles.into() })
    };
    let (reader, stranger) = (caller(&[Role::JobUser, Role::DataViewer]), caller(&[Role::JobUser]));
    let writing = reader.create(&parent(), config("every hour", appending("SELECT 1 AS n")));
    assert_eq!(writing.unwrap_err().reason, Reason::AccessDenied);

    // A dry run stops at the branch.
    let hidden = json!({"query": "IF TRUE THEN CREATE TABLE d.t (n INT64); END IF"});
    let name = reader.create(&parent(), config("every hour", hidden)).unwrap().name.unwrap();
    let runs = fixture.tick_at("2024-01-01T01:00Z");
    assert_eq!(runs[0].loadbay.errors[0].reason, Reason::AccessDenied);

    let seen = stranger.runs(&name).unwrap().remove(0).error_status.unwrap();
    assert!(seen.message.starts_with("The details are withheld"));
    let refusals = [
        stranger.start_runs(&name, &ManualRuns::default()).map(drop),
        stranger.update(&name, Ok).map(drop),
        stranger.delete_run(&name, runs[0].id()),
        stranger.delete(&name),
        caller(&[]).list(&parent()).map(drop),
    ];
    assert_eq!(refusals.map(|it| it.unwrap_err().reason), [Reason::AccessDenied; 5]);
}
