//! Previews and checks as JSON.

use loadbay_api::LoadConfig;
use loadbay_load::check::{Advice, Finding, Group, Report};
use loadbay_load::{Preview, PreviewRow};
use serde_json::{Value, json};

pub(super) fn of_preview(Preview { schema, rows, notices, dialect }: Preview) -> Value {
    let row = |PreviewRow { cells, error }| json!({"cells": cells, "error": error});
    json!({
        "schema": schema,
        "rows": Vec::from_iter(rows.into_iter().map(row)),
        "notices": notices,
        "dialect": dialect.as_ref().map(options),
    })
}

pub(super) fn of_check(report: &Report) -> Value {
    let advice = report.advice.as_ref().map(|advice| match advice {
        Advice::Load { config, .. } => json!({"action": "load", "load": options(config)}),
        Advice::Clean { config, .. } => json!({"action": "clean", "load": options(config)}),
    });
    json!({
        "verdict": report.verdict.code(),
        "rows": report.rows,
        "badRows": report.bad_rows,
        "schema": report.schema,
        "groups": Vec::from_iter(report.groups.iter().map(group)),
        "advice": advice,
    })
}

fn group(group: &Group) -> Value {
    let example = |finding: &Finding| json!({"message": finding.label(), "place": finding.place});
    json!({
        "cause": group.problem.code(),
        "effect": group.effect.code(),
        "title": group.title(),
        "count": group.count,
        "examples": Vec::from_iter(group.examples.iter().map(example)),
    })
}

/// A load's options, without the destination.
fn options(config: &LoadConfig) -> Value {
    let mut json = json!(config);
    json.as_object_mut().map(|members| members.shift_remove("destinationTable"));
    json
}
