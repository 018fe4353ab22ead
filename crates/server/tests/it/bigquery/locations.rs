use super::*;

fn located(location: &str) -> Value {
    json!({"location": location})
}

#[test]
fn a_job_runs_where_its_datasets_are() {
    let project = Project::empty(Settings::default());
    project.add_dataset("d", located("eu")).ok();
    let job = project.load("1\n", json!({}));
    assert_eq!(job["jobReference"]["location"], "EU");
    project
        .get(&format!("jobs/{}?location=US", text(&job["jobReference"]["jobId"])))
        .has_status(404);

    let place = |sql| project.query(sql, json!({})).ok()["jobReference"]["location"].take();
    assert_eq!([place("SELECT * FROM d.t"), place("SELECT 1")], ["EU", "US"]);
    let elsewhere = "Not found: Dataset p:d was not found in location US";
    project.query("SELECT * FROM d.t", located("US")).fails(404, "notFound", elsewhere);
    project.upload("2\n", json!({"jobReference": located("US")})).fails(404, "notFound", elsewhere);
}

#[test]
fn a_location_that_is_not_allowed_is_refused() {
    let allowed_locations = vec!["US-Central1".into(), "EU".into()];
    let project = Project::empty(Settings { allowed_locations, ..Settings::default() });
    let words = "US violates constraint constraints/gcp.resourceLocations";
    for reply in [
        project.add_dataset("d", json!({})),
        project.query("SELECT 1", located("us")),
        project.upload(
            "1\n",
            json!({"configuration": {"load": {"loadbay": {"createDataset": true}}}}),
        ),
    ] {
        reply.fails(412, "conditionNotMet", words);
    }
    assert_eq!(project.add_dataset("d", located("us-central1")).ok()["location"], "us-central1");
    assert_eq!(
        project.query("SELECT 1", json!({})).ok()["jobReference"]["location"],
        "us-central1"
    );
}

#[test]
fn a_load_across_regions_works_and_tells_of_the_charge() {
    let project = Project::new();
    for (bucket, is_charged) in [("us-central1", false), ("us-east1", true), ("europe-west4", true)]
    {
        project
            .server
            .post("/storage/v1/b?project=p", json!({"name": bucket, "location": bucket}))
            .ok();
        project.server.put_object(bucket, "f.csv", "n\n1\n");
        let uris = [format!("gs://{bucket}/f.csv")];
        let job = project.run(json!({"load": {"destinationTable": table("t"), "sourceUris": uris, "autodetect": true}}));
        assert_eq!(job["statistics"]["load"]["outputRows"], "1");
        let notices = job["statistics"]["loadbay"]["notices"].to_string();
        assert_eq!(
            notices.contains("Google would charge for the transfer"),
            is_charged,
            "{notices}"
        );
    }
}

#[test]
fn a_dataset_is_created_in_the_jobs_location_and_only_by_a_load_that_succeeds() {
    let project = Project::empty(Settings::default());
    let job = json!({"jobReference": located("eu"), "configuration": {"load": {"loadbay": {"createDataset": true}}}});
    assert_failed(
        &project.finished(project.upload("x\n", job.clone()).ok()),
        "invalid",
        "giving up",
    );
    project.get("datasets/d").has_status(404);
    project.finished(project.upload("1\n", job).ok());
    assert_eq!(project.get("datasets/d").ok()["location"], "EU");
}
