//! Text encodings. UTF-8 and single-byte files are split as they are and decoded by the field;
//! all others become UTF-8 first, since their characters can contain a delimiter's byte.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    /// ISO-8859-1 proper, which the web's labels take to mean windows-1252.
    Latin1,
    Utf32 {
        big_endian: bool,
    },
    Web(&'static encoding_rs::Encoding),
}

/// Stands for undecodable input in transcoded text. No UTF-8 text contains it, so the field that
/// holds it is refused like any other undecodable one.
const UNDECODABLE: u8 = 0xFF;

impl Encoding {
    pub fn from_label(label: &str) -> Option<Self> {
        match label.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "ISO88591" | "LATIN1" => Some(Self::Latin1),
            "UTF32LE" => Some(Self::Utf32 { big_endian: false }),
            "UTF32BE" => Some(Self::Utf32 { big_endian: true }),
            _ => encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self::web),
        }
    }

    fn web(encoding: &'static encoding_rs::Encoding) -> Self {
        if encoding == UTF_8 { Self::Utf8 } else { Self::Web(encoding) }
    }

    /// The encoding of a file that starts with `head`. A byte order mark settles what was not
    /// given, and the byte order of UTF-16.
    pub(super) fn of_file(given: Option<Self>, head: &[u8]) -> Self {
        let marked = encoding_rs::Encoding::for_bom(head).map(|(encoding, _)| Self::web(encoding));
        match (given, marked) {
            (Some(given), Some(marked)) if given.is_utf16() && marked.is_utf16() => marked,
            _ => given.or(marked).unwrap_or_default(),
        }
    }

    fn is_utf16(self) -> bool {
        self == Self::Web(UTF_16LE) || self == Self::Web(UTF_16BE)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Latin1 => "ISO-8859-1",
            Self::Utf32 { big_endian: false } => "UTF-32LE",
            Self::Utf32 { big_endian: true } => "UTF-32BE",
            Self::Web(encoding) => encoding.name(),
        }
    }

    pub fn is_single_byte(self) -> bool {
        self == Self::Latin1 || matches!(self, Self::Web(encoding) if encoding.is_single_byte())
    }

    /// The byte that splits a file at this character. Beyond ASCII, BigQuery takes the
    /// character's ISO-8859-1 byte, in a UTF-8 file too.
    pub fn byte_of(self, character: char) -> Option<u8> {
        match self {
            _ if character.is_ascii() => Some(character as u8),
            Self::Utf8 | Self::Latin1 => u8::try_from(character).ok(),
            _ if self.is_single_byte() => self.encode(&character.to_string())?.first().copied(),
            _ => None,
        }
    }

    /// How `text` appears in a block, if it can.
    pub(crate) fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Latin1 => text.chars().map(|character| u8::try_from(character).ok()).collect(),
            Self::Web(encoding) if encoding.is_single_byte() => {
                let (bytes, _, unmappable) = encoding.encode(text);
                (!unmappable).then(|| bytes.into_owned())
            }
            _ => Some(text.into()),
        }
    }

    /// Decodes part of a block.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Self::Latin1 => Some(encoding_rs::mem::decode_latin1(bytes)),
            Self::Web(encoding) if encoding.is_single_byte() => {
                encoding.decode_without_bom_handling_and_without_replacement(bytes)
            }
            _ => simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed),
        }
    }

    /// Decodes part of a block, with U+FFFD for what cannot be.
    pub fn decode_lossy(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Web(encoding) if encoding.is_single_byte() => {
                encoding.decode_without_bom_handling(bytes).0
            }
            _ => String::from_utf8_lossy(bytes),
        }
    }

    /// Whether decoding would return these bytes unchanged.
    pub(crate) fn is_utf8_already(self, bytes: &[u8]) -> bool {
        if self.is_single_byte() {
            bytes.is_ascii()
        } else {
            simdutf8::basic::from_utf8(bytes).is_ok()
        }
    }

    /// Makes a file's bytes ready for splitting.
    pub(super) fn transcode(self, file: Box<dyn Read + Send>) -> Box<dyn Read + Send> {
        let decoder = match self {
            Self::Utf32 { big_endian } => Decoder::Utf32 { big_endian, unit: Vec::new() },
            Self::Web(encoding) if !encoding.is_single_byte() => {
                Decoder::Web(encoding.new_decoder_without_bom_handling())
            }
            _ => return file,
        };
        let source = io::BufReader::with_capacity(64 << 10, file);
        Box::new(Transcoder { source, decoder, text: io::Cursor::default(), finished: false })
    }
}

enum Decoder {
    Web(encoding_rs::Decoder),
    Utf32 { big_endian: bool, unit: Vec<u8> },
}

impl Decoder {
    /// Replaces `text` with the decoding of `bytes`, which are empty at the end of the file.
    fn decode(&mut self, mut bytes: &[u8], text: &mut Vec<u8>) {
        let last = bytes.is_empty();
        match self {
            Self::Web(decoder) => {
                // With room for U+FFFD at every fault there is room for our one byte.
                text.resize(decoder.max_utf8_buffer_length(bytes.len()).expect("a small input"), 0);
                let mut end = 0;
                loop {
                    let (result, read, written) =
                        decoder.decode_to_utf8_without_replacement(bytes, &mut text[end..], last);
                    (bytes, end) = (&bytes[read..], end + written);
                    match result {
                        DecoderResult::InputEmpty => break text.truncate(end),
                        DecoderResult::OutputFull => text.resize(text.len() * 2 + 4, 0),
                        DecoderResult::Malformed(..) => {
                            text[end] = UNDECODABLE;
                            end += 1;
                        }
                    }
                }
            }
            Self::Utf32 { big_endian, unit } => {
                text.clear();
                unit.extend_from_slice(bytes);
                let (units, rest) = unit.as_chunks::<4>();
                let code = if *big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                for character in units.iter().map(|&unit| char::from_u32(code(unit))) {
                    match character {
                        Some(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                        None => text.push(UNDECODABLE),
                    }
                }
                text.extend((last && !rest.is_empty()).then_some(UNDECODABLE));
                *unit = rest.to_vec();
            }
        }
    }
}

struct Transcoder {
    source: io::BufReader<Box<dyn Read + Send>>,
    decoder: Decoder,
    text: io::Cursor<Vec<u8>>,
    finished: bool,
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && !self.finished {
            let bytes = self.source.fill_buf()?;
            let read = bytes.len();
            self.decoder.decode(bytes, self.text.get_mut());
            self.text.set_position(0);
            self.source.consume(read);
            self.finished = read == 0;
        }
        self.text.read(buffer)
    }
}
