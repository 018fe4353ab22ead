//! Puts off converting a column's numbers or dates until a block's rows have all been read, so
//! that the CSV reader's kernels can take them together.

use loadbay_csv::{Heap, Layout, Span, Values};
use loadbay_schema::{Field, Schema};

use super::decoder::Options;
use super::leaf::Leaf;
use super::lexer::{Kind, Lexer};

pub(super) struct Deferred {
    layout: Layout,
    takes_numbers: bool,
    /// Each value's text, without quotes. What is not in quotes has not been checked.
    spans: Vec<Span>,
}

impl Deferred {
    pub(super) fn new(field: &Field, options: &Options) -> Option<Self> {
        let expires = options.expired.as_ref().is_some_and(|keys| keys.in_column(field).is_some());
        let has_kernel = field.ty.is_number() || field.ty.is_temporal();
        (has_kernel && !field.is_nested() && !expires).then(|| {
            let reading =
                loadbay_csv::Options { formats: options.formats.clone(), ..Default::default() };
            let layout = Layout::by_position(&Schema { fields: vec![field.clone()] }, reading);
            Self { layout, takes_numbers: field.ty.is_number(), spans: Vec::new() }
        })
    }

    /// Consumes the next value, of a row that starts at `row_start` in the heap. Returns false
    /// for one that cannot wait.
    #[inline(always)]
    pub(super) fn take(&mut self, kind: Kind, lexer: &mut Lexer<'_>, row_start: usize) -> bool {
        let bytes = match kind {
            Kind::Number if self.takes_numbers => Some(lexer.token()),
            Kind::String => lexer.unescaped_string(),
            _ => None,
        };
        let Some(bytes) = bytes else { return false };
        self.spans.push(Span { start: (row_start + bytes.start) as u32, len: bytes.len() as u32 });
        true
    }

    pub(super) fn clear(&mut self) {
        self.spans.clear();
    }

    /// Converts what was taken, and tells whether every value was good.
    pub(super) fn convert(
        &self,
        leaf: &Leaf,
        options: &Options,
        heap: &Heap,
        values: &mut Values,
    ) -> bool {
        self.layout.convert_spans(heap, &self.spans, values, |span| {
            let text = str::from_utf8(heap.get(span)).ok()?;
            let is_quoted = heap.as_slice()[span.start as usize - 1] == b'"';
            let is_number =
                || Lexer::new(text).skip(&mut String::new()).is_ok_and(|read| read == text);
            let kind =
                if is_quoted { Kind::String } else { is_number().then_some(Kind::Number)? };
            leaf.convert(kind, text, options).ok().map(|value| value.into_owned())
        })
    }
}
