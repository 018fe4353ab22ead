//! BigQuery's and Cloud Storage's REST APIs.
