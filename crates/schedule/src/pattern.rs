//! The wildcards of a transfer.

/// Names objects. Unlike in a load, there may be several `*`, and none stands for a slash.
#[derive(Debug, Clone, Copy)]
pub struct Pattern<'a>(pub &'a str);

impl<'a> Pattern<'a> {
    /// What every match starts with.
    pub fn prefix(self) -> &'a str {
        self.0.split_once('*').map_or(self.0, |(prefix, _)| prefix)
    }

    pub fn matches(self, name: &str) -> bool {
        let mut segments = name.split('/');
        let mut fits = |wanted| segments.next().is_some_and(|it| matches_segment(wanted, it));
        self.0.split('/').all(&mut fits) && segments.next().is_none()
    }
}

fn matches_segment(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let in_order = |inner: &str| {
        middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    };
    inner.is_some_and(in_order)
}
