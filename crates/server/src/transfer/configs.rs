use axum::Json;
use axum::extract::State;
use loadbay_api::TransferConfig;
use loadbay_schema::{Error, Result};
use serde_json::{Map, Value, json};

use super::{Target, page};
use crate::app::App;
use crate::auth::Caller;
use crate::bigquery::read_request;
use crate::body::JsonBody;
use crate::error::ApiResult;
use crate::extract::{Params, Path};

type Members = Map<String, Value>;

/// What the server adds to a config, and clients send back with it.
const OUTPUT: [&str; 9] = [
    "name",
    "updateTime",
    "nextRunTime",
    "state",
    "datasetRegion",
    "ownerInfo",
    "userId",
    "error",
    "loadbay",
];

pub(super) async fn create(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(target): Path<Target>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    refuse_other_identities(&params)?;
    let config = read_new(body, &target.project)?;
    app.call(move |it| it.schedules(caller).create(&target.parent(), config)).await.map(answer)
}

pub(super) async fn preview(
    State(app): State<App>,
    caller: Caller,
    Path(target): Path<Target>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    let config = read_new(body, &target.project)?;
    let times = app.call(move |it| it.schedules(caller).preview(&target.parent(), config)).await?;
    Ok(Json(json!({"nextRunTimes": Vec::from_iter(times.iter().map(ToString::to_string))})))
}

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(target): Path<Target>,
) -> ApiResult<Json<Value>> {
    let mut configs = app.call(move |it| it.schedules(caller).list(&target.parent())).await?;
    let id = |config: &TransferConfig| config.name.clone().unwrap_or_default().id;
    let sources = Vec::from_iter(params.all("dataSourceIds"));
    configs.retain(|config| {
        (sources.is_empty() || sources.contains(&config.data_source_id.as_str()))
            && id(config).as_str() > params.get("pageToken").unwrap_or_default()
    });
    page("transferConfigs", &params, configs, id, |config| answer(config).0)
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    Path(target): Path<Target>,
) -> ApiResult<Json<Value>> {
    app.call(move |it| it.schedules(caller).get(&target.name())).await.map(answer)
}

pub(super) async fn patch(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(target): Path<Target>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    refuse_other_identities(&params)?;
    let mask = params.get("updateMask").ok_or_else(|| Error::invalid("updateMask is required"))?;
    let (mask, project) = (mask.to_owned(), target.project.clone());
    let change = move |old: TransferConfig| {
        let mut config = json!(old);
        for path in mask.split(',') {
            copy_member(&body, &mut config, path.trim())?;
        }
        read(serde_json::from_value(config).map_err(Error::internal)?, &project)
    };
    app.call(move |it| it.schedules(caller).update(&target.name(), change)).await.map(answer)
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Path(target): Path<Target>,
) -> ApiResult<Json<Value>> {
    app.call(move |it| it.schedules(caller).delete(&target.name())).await?;
    Ok(Json(json!({})))
}

/// A member that `body` lacks is cleared. `path` is in either of protobuf's spellings.
fn copy_member(body: &Members, config: &mut Value, path: &str) -> Result<()> {
    let find = |names: &[&'static str], given: &str| {
        let name = names.iter().find(|name| name.eq_ignore_ascii_case(&given.replace('_', "")));
        name.copied().ok_or_else(|| Error::unsupported(format_args!("Updating {path}")))
    };
    let (outer, inner) = path.split_once('.').map_or((path, None), |(a, b)| (a, Some(b)));
    let names = ["displayName", "destinationDatasetId", "params", "schedule", "disabled"];
    let outer = find(&names, outer).or_else(|_| find(&["scheduleOptions", OPTIONS_V2], outer))?;
    let given = body.get(outer).unwrap_or(&Value::Null);
    match (outer, inner) {
        (_, None) => config[outer] = given.clone(),
        ("scheduleOptions", Some(inner)) => {
            let inner = find(&["disableAutoScheduling", "startTime", "endTime"], inner)?;
            config[outer][inner] = given[inner].clone();
        }
        _ => return Err(Error::unsupported(format_args!("Updating {path} alone"))),
    }
    Ok(())
}

const OPTIONS_V2: &str = "scheduleOptionsV2";

/// Says when it runs in both of Google's forms.
fn answer(config: TransferConfig) -> Json<Value> {
    let (mut answer, mut options) = (json!(config), json!(config.schedule_options));
    options.as_object_mut().and_then(|it| it.remove("disableAutoScheduling"));
    if config.schedule_options.disable_auto_scheduling {
        answer[OPTIONS_V2] = json!({"manualSchedule": {}});
    } else if let Some(schedule) = config.schedule {
        options["schedule"] = schedule.into();
        answer[OPTIONS_V2] = json!({"timeBasedSchedule": options});
    }
    Json(answer)
}

/// A copy of an answer has both forms, and a change to one of them must not be lost.
fn read_new(mut body: Members, project: &str) -> Result<TransferConfig> {
    let config = read(body.clone(), project)?;
    let has_both = body.remove(OPTIONS_V2).is_some()
        && ["schedule", "scheduleOptions"].iter().any(|name| body.contains_key(*name));
    if has_both && read(body, project)? != config {
        return Err(Error::invalid(format!(
            "{OPTIONS_V2} contradicts schedule or scheduleOptions"
        )));
    }
    Ok(config)
}

fn read(mut body: Members, project: &str) -> Result<TransferConfig> {
    body.retain(|name, _| !OUTPUT.contains(&name.as_str()));
    if let Some(Value::Object(options)) = body.remove(OPTIONS_V2) {
        for (kind, mut options) in options {
            let schedule = options.as_object_mut().and_then(|it| it.remove("schedule"));
            match kind.as_str() {
                "timeBasedSchedule" => drop(body.insert("schedule".into(), json!(schedule))),
                "manualSchedule" => options = json!({"disableAutoScheduling": true}),
                _ => return Err(Error::unsupported(format_args!("{OPTIONS_V2}.{kind}"))),
            }
            body.insert("scheduleOptions".into(), options);
        }
    }
    if let Some(Value::Object(params)) = body.get_mut("params") {
        params.retain(|name, value| name != "decimal_target_types" || value != "");
        params.iter_mut().for_each(|(name, value)| respell(name, value));
    }
    read_request(body, project)
}

/// Protobuf's numbers are all doubles, and Google's documentation spells a switch as `TRUE`.
fn respell(name: &str, value: &mut Value) {
    let is_text = name.ends_with("_template") || name.ends_with("_field");
    match value {
        Value::String(text)
            if !is_text && ["TRUE", "FALSE", "True", "False"].contains(&&**text) =>
        {
            text.make_ascii_lowercase();
        }
        Value::Number(number) => {
            let whole = number.as_f64().and_then(|it| it.to_string().parse::<u32>().ok());
            *number = whole.map_or_else(|| number.clone(), Into::into);
        }
        _ => {}
    }
}

/// A run has the roles of whoever made its schedule.
fn refuse_other_identities(params: &Params) -> Result<()> {
    let names = ["serviceAccountName", "authorizationCode", "versionInfo"];
    let given = names.into_iter().find(|name| params.get(name).is_some());
    given.map_or(Ok(()), |name| Err(Error::unsupported(name)))
}
