use std::fmt;
use std::str::FromStr;

/// One of Google's predefined roles. It holds for every project, dataset and bucket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    ObjectViewer,
    ObjectAdmin,
    DataViewer,
    DataEditor,
    JobUser,
}

impl Role {
    pub(super) const ALL: [Self; 5] =
        [Self::ObjectViewer, Self::ObjectAdmin, Self::DataViewer, Self::DataEditor, Self::JobUser];

    pub(super) fn includes(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::ObjectAdmin, Self::ObjectViewer) | (Self::DataEditor, Self::DataViewer)
            )
    }

    fn name(self) -> &'static str {
        match self {
            Self::ObjectViewer => "storage.objectViewer",
            Self::ObjectAdmin => "storage.objectAdmin",
            Self::DataViewer => "bigquery.dataViewer",
            Self::DataEditor => "bigquery.dataEditor",
            Self::JobUser => "bigquery.jobUser",
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.strip_prefix("roles/").unwrap_or(text);
        Self::ALL.into_iter().find(|role| role.name() == name).ok_or_else(|| {
            format!("a role must be one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "roles/{}", self.name())
    }
}
