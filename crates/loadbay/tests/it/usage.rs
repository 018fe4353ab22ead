//! What all commands share: help, the spelling of flags and exit codes.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Run, SCHEMA, Sandbox};

#[test]
fn every_command_has_help_with_examples() {
    let sandbox = Sandbox::new();
    let storage = ["mb", "cp", "ls", "cat", "rm", "rb"].map(|name| format!("storage {name}"));
    let commands = ["load", "query", "mk", "ls", "show", "head", "update", "rm"];
    for command in commands.into_iter().chain(storage.iter().map(String::as_str)) {
        let help = sandbox.ok(&format!("{command} --help")).prints("Examples:");
        assert_eq!(help.stdout, sandbox.ok(&format!("help {command}")).stdout);
    }
    sandbox.ok("--version").prints(env!("CARGO_PKG_VERSION"));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.ok("completions bash").stdout);
    let complete = r#"source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _loadbay loadbay "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("loadbay sto", "storage\n"),
        ("loadbay storage c", "cp cat\n"),
        ("loadbay load --allow_j", "--allow_jagged_rows\n"),
        ("loadbay ls --format c", "csv\n"),
    ] {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", complete, "bash"]).args(typed.split(' ')).current_dir(sandbox.path(""));
        assert_eq!(Run::of(&mut bash, 0).stdout, offered);
    }
    sandbox.misused("completions tcsh").says("zsh");
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new();
    sandbox.ok("manual man/man1");
    for (page, text) in [
        ("loadbay", r"loadbay\-storage(1)"),
        ("loadbay-load", r"\-\-allow_jagged_rows"),
        ("loadbay-load", ".SH EXAMPLES\n.nf\n  loadbay load hr.staff staff.csv\n"),
        ("loadbay-storage-cp", r"\-\-data_dir"),
    ] {
        let roff = sandbox.read(&format!("man/man1/{page}.1"));
        assert!(roff.contains(text), "{roff}");
    }
    sandbox.fails("manual employees.csv").says("Cannot write to employees.csv");
}

#[test]
fn flags_are_spelled_as_in_bq() {
    let sandbox = Sandbox::new();
    let line = format!(
        "--skip-leading-rows 1 --format json load --noallow_jagged_rows hr.staff employees.csv \
         --allow-quoted-newlines --ignore_unknown_values=False --replace --replace=false -F , \
         --schema {SCHEMA} --project_id=acme"
    );
    let mut config = sandbox.ok(&line).json()["configuration"]["load"].take();
    config.as_object_mut().unwrap().remove("schema");
    assert_eq!(
        config,
        json!({
            "destinationTable": {"projectId": "acme", "datasetId": "hr", "tableId": "staff"},
            "skipLeadingRows": 1,
            "fieldDelimiter": ",",
            "allowJaggedRows": false,
            "allowQuotedNewlines": true,
            "ignoreUnknownValues": false,
            "loadbay": {"createDataset": true, "detect": true},
        })
    );
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_mistake() {
    let sandbox = Sandbox::new();
    for (line, message) in [
        ("", "Usage:"),
        ("lod d.t a.csv", "'lod'"),
        ("load d.t", "<SOURCE>"),
        ("load --destination_kms_key=a d.t employees.csv", "--destination_kms_key"),
        ("load --skip_leading_rows=-1 d.t employees.csv", "--skip_leading_rows"),
        ("load --replace=maybe d.t employees.csv", "maybe"),
        ("load --replace --replace_data d.t employees.csv", "only one of"),
        ("load staff employees.csv", "dataset.table"),
        ("load d.t employees.csv id:NUMBER", "NUMBER"),
        ("--project_id=a/b ls", "--project_id"),
        ("--format=xml ls", "xml"),
        ("ls gs://hr-files", "`loadbay storage`"),
    ] {
        assert_eq!(sandbox.misused(line).says(message).stdout, "");
    }
}

#[test]
fn the_data_dir_flag_outranks_the_variable() {
    let sandbox = Sandbox::with_staff();
    assert_eq!(sandbox.json("ls --data_dir elsewhere"), json!([]));
    assert!(sandbox.path("elsewhere").is_dir());
}

#[test]
fn flags_of_a_data_folder_are_refused_beside_a_server() {
    let sandbox = Sandbox::new();
    for line in ["ls --api=http://127.0.0.1:1", "storage ls --storage_api=http://127.0.0.1:1"] {
        // The variables are set too, which alone is no mistake.
        let run = |flag: &str, exit_code| {
            let mut command = sandbox.command(&format!("{line} --retries=0 {flag}"));
            Run::of(command.env("LOADBAY_QUERY_MEMORY", "1GB"), exit_code)
        };
        run("--data_dir=data", 2).says("`--data_dir` does not apply to a command on a server");
        run("--query_memory=1GB", 2).says("`--query_memory` does not apply");
        run("", 1).says("127.0.0.1:1");
    }
}

#[test]
fn a_closed_pipe_is_success() {
    let sandbox = Sandbox::new();
    sandbox.write("long.csv", "more than a pipe holds\n".repeat(50_000));
    sandbox.ok("load d.t long.csv a");
    sandbox.ok("storage mb gs://files");
    sandbox.ok("storage cp long.csv gs://files");
    for line in ["query --format=json 'SELECT * FROM d.t'", "storage cat gs://files/long.csv"] {
        let mut command = sandbox.command(line);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{line}");
    }
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    let controls = "\x1b]0;title\x07\u{9b}2J";
    sandbox.write("a.csv", format!("{controls}\n"));
    sandbox.ok("storage mb gs://files");
    // With colour forced, nothing strips escape sequences on the way out.
    for (line, exit_code) in [
        ("load d.t a.csv a:INT64".into(), 1),
        (format!("load d.t {controls}.csv a"), 1),
        (format!("ls d {controls}"), 2),
        (format!("load d.t a.csv a --quote={controls} --max_bad_records={controls}"), 2),
        (format!("storage cp a.csv gs://files/{controls}"), 0),
        ("storage ls gs://files".into(), 0),
    ] {
        let run = Run::of(sandbox.command(&line).env("CLICOLOR_FORCE", "1"), exit_code);
        let output = run.stdout + &run.stderr;
        assert!(output.contains(r"\u{1b}]0;title\u{7}\u{9b}2J"), "{output:?}");
        assert!(!output.contains(['\x07', '\u{9b}']), "{output:?}");
    }
    sandbox.ok("load d.t a.csv a");
    sandbox.ok("head d.t").prints(r"│ \u{1b}]0;title\u{7}\u{9b}2J │");
    assert_eq!(sandbox.json("head d.t"), json!([{"a": controls}]));
}
