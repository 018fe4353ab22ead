//! The `Content-Range` of a resumable upload's request.

/// Where a request's bytes belong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ContentRange {
    pub(super) piece: Piece,
    /// The size of the whole upload, if the client knows it.
    pub(super) total: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Piece {
    /// `*`: the request has no bytes.
    Nothing,
    /// `FIRST-LAST`. The end lies just past the last byte.
    Span { start: u64, end: u64 },
    /// `FIRST-*`: the upload ends where the body does.
    Rest { start: u64 },
}

impl ContentRange {
    /// What a request without the header means.
    pub(super) const WHOLE: Self = Self { piece: Piece::Rest { start: 0 }, total: None };

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (piece, total) = text.strip_prefix("bytes ")?.trim().split_once('/')?;
        let total = if total == "*" { None } else { Some(total.parse().ok()?) };
        let piece = match piece.split_once('-') {
            None if piece == "*" => Piece::Nothing,
            None => return None,
            Some((first, "*")) => Piece::Rest { start: first.parse().ok()? },
            Some((first, last)) => {
                // An empty last piece may come as `0--1/0` or `10-9/10`.
                let end = last.parse::<i64>().ok()?.checked_add(1)?.try_into().ok()?;
                let start = first.parse().ok()?;
                let fits = start <= end && total.is_none_or(|total| end <= total);
                fits.then_some(Piece::Span { start, end })?
            }
        };
        Some(Self { piece, total })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_that_clients_send() {
        for (text, piece, total) in [
            ("bytes 0-21/22", Piece::Span { start: 0, end: 22 }, Some(22)),
            ("bytes 0-262143/*", Piece::Span { start: 0, end: 262_144 }, None),
            ("bytes 0--1/0", Piece::Span { start: 0, end: 0 }, Some(0)),
            ("bytes 0-*/*", Piece::Rest { start: 0 }, None),
            ("bytes */524288", Piece::Nothing, Some(524_288)),
            ("bytes */*", Piece::Nothing, None),
        ] {
            assert_eq!(ContentRange::parse(text), Some(ContentRange { piece, total }), "{text}");
        }
        for text in
            ["0-1/2", "bytes 5-2/9", "bytes 0-9/9", "bytes 1/2", "bytes 0-9223372036854775807/*"]
        {
            assert_eq!(ContentRange::parse(text), None, "{text}");
        }
    }
}
