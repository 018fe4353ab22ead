//! RE2's syntax, rewritten in that of the `regex` crate.
//!
//! The two look alike but differ in meaning: `\w` is only ASCII in RE2, `\<` is a plain `<`, and a
//! class has no nesting and no `&&`. So every literal is written out as an escape, and what RE2
//! does not have is refused.

use std::fmt::Write;

use loadbay_schema::text::shown;

use crate::Fallible;

const MAX_PATTERN_BYTES: usize = 256 << 10;
/// Each expands to hundreds of ranges before the limit on a compiled pattern is checked.
const MAX_UNICODE_CLASSES: usize = 1000;
const MAX_REPETITIONS: u32 = 1000;

/// With `of_bytes`, each character of the pattern and of the text stands for a byte.
pub(super) fn translate(pattern: &str, of_bytes: bool) -> Fallible<String> {
    let unicode_classes = pattern.matches(r"\p").count() + pattern.matches(r"\P").count();
    if pattern.len() > MAX_PATTERN_BYTES || unicode_classes > MAX_UNICODE_CLASSES {
        return Err("pattern too large".to_owned());
    }
    let mut translator = Translator { rest: pattern, out: String::new(), of_bytes };
    let mut follows_repetition = false;
    while !translator.rest.is_empty() {
        let start = translator.rest;
        let step = match translator.repetition() {
            Ok(true) if follows_repetition => Err("bad repetition operator"),
            Ok(false) => translator.item().map(|()| false),
            other => other,
        };
        follows_repetition = step.map_err(|problem| {
            format!("{problem}: {}", shown(&start[..start.len() - translator.rest.len()]))
        })?;
    }
    Ok(translator.out)
}

type Step<T = ()> = Result<T, &'static str>;

const BAD_ESCAPE: &str = "invalid escape sequence";
const BAD_RANGE: &str = "invalid character class range";

struct Translator<'a> {
    rest: &'a str,
    out: String,
    of_bytes: bool,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !is_taken(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// Takes `text`, and passes it on, if it is next.
    fn copy(&mut self, text: &str) -> bool {
        self.eat(text).then(|| self.out.push_str(text)).is_some()
    }

    fn literal(&mut self, c: char) {
        let _ = write!(self.out, r"\x{{{:x}}}", u32::from(c));
    }

    /// Takes a repetition operator if one is next. A brace that starts none is a literal.
    fn repetition(&mut self) -> Step<bool> {
        let start = self.rest;
        if let Some((least, most)) = self.counts() {
            if least > most || most > MAX_REPETITIONS {
                return Err("invalid repetition size");
            }
            self.out.push_str(&start[..start.len() - self.rest.len()]);
        } else {
            self.rest = start;
            if !["*", "+", "?"].into_iter().any(|operator| self.copy(operator)) {
                return Ok(false);
            }
        }
        self.copy("?");
        Ok(true)
    }

    /// `{n}`, `{n,}` or `{n,m}`.
    fn counts(&mut self) -> Option<(u32, u32)> {
        let least = self.eat("{").then(|| self.count())??;
        let has_most = self.eat(",") && !self.rest.starts_with('}');
        let most = if has_most { self.count()? } else { least };
        self.eat("}").then_some((least, most))
    }

    fn count(&mut self) -> Option<u32> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
    }

    fn item(&mut self) -> Step {
        if self.eat("(?") {
            return self.special_group();
        }
        if self.copy("[") {
            return self.class();
        }
        if self.eat(r"\Q") {
            let quoted;
            (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            quoted.chars().for_each(|c| self.literal(c));
            return Ok(());
        }
        let any_byte = if self.of_bytes { "(?s:.)" } else { "(?s-u:.)" };
        let respelt = [(r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)"), (r"\C", any_byte)];
        if let Some((_, spelling)) = respelt.into_iter().find(|(escape, _)| self.eat(escape)) {
            self.out.push_str(spelling);
        } else if !["(", ")", "|", "^", "$", ".", r"\A", r"\z"].into_iter().any(|it| self.copy(it))
            && !self.escaped_class()?
        {
            let c = self.character()?;
            self.literal(c);
        }
        Ok(())
    }

    /// What follows `(?`: a name, which no function uses, or flags.
    fn special_group(&mut self) -> Step {
        if self.eat("P<") || self.eat("<") {
            let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
            self.out.push('(');
            return (!name.is_empty() && self.eat(">"))
                .then_some(())
                .ok_or("invalid named capture group");
        }
        let flags = self.take_while(|c| "imsU-".contains(c));
        let end = self.next().filter(|c| [':', ')'].contains(c)).ok_or("invalid perl operator")?;
        if end == ':' || !flags.is_empty() {
            let _ = write!(self.out, "(?{flags}{end}");
        }
        Ok(())
    }

    /// What follows `[`. A `]` is a literal where it comes first, and a `-` where it joins nothing.
    fn class(&mut self) -> Step {
        self.copy("^");
        loop {
            if !self.posix_class()? && !self.escaped_class()? {
                let first = self.character()?;
                self.literal(first);
                if !self.rest.starts_with("-]") && self.copy("-") {
                    let last = Some(self.character()?).filter(|last| first <= *last);
                    self.literal(last.ok_or(BAD_RANGE)?);
                }
            }
            if self.copy("]") {
                return Ok(());
            }
        }
    }

    fn posix_class(&mut self) -> Step<bool> {
        const NAMES: [&str; 14] = [
            "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print",
            "punct", "space", "upper", "word", "xdigit",
        ];
        let Some((name, _)) = self.rest.strip_prefix("[:").and_then(|it| it.split_once(":]"))
        else {
            return Ok(false);
        };
        self.copy(&self.rest[..name.len() + "[::]".len()]);
        NAMES.contains(&name.strip_prefix('^').unwrap_or(name)).then_some(true).ok_or(BAD_RANGE)
    }

    /// Takes `\d`, `\p{Greek}` or the like if one is next.
    fn escaped_class(&mut self) -> Step<bool> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(false) };
        if !b"dswp".contains(&letter.to_ascii_lowercase()) {
            return Ok(false);
        }
        self.rest = &self.rest[2..];
        let members = match letter.to_ascii_lowercase() {
            b'd' => "0-9".to_owned(),
            b's' => r"\t\n\f\r ".to_owned(),
            b'w' => "0-9A-Za-z_".to_owned(),
            _ => self.unicode_class().ok_or(BAD_RANGE)?,
        };
        let _ =
            write!(self.out, "[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" });
        Ok(true)
    }

    /// What follows `\p`. RE2 knows general categories, by their short names, and scripts.
    fn unicode_class(&mut self) -> Option<String> {
        let (name, rest) = match self.eat("{") {
            true => self.rest.split_once('}')?,
            false => self.rest.split_at_checked(1)?,
        };
        self.rest = rest;
        let (escape, name) = name.strip_prefix('^').map_or(('p', name), |name| ('P', name));
        let is_category = name == "Any" || (name.len() <= 2 && name != "Yi");
        let property = if is_category { "gc" } else { "sc" };
        let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        is_name.then(|| format!(r"\{escape}{{{property}={name}}}"))
    }

    /// A character, as itself or as an escape.
    fn character(&mut self) -> Step<char> {
        if !self.eat(r"\") {
            return self.next().ok_or("missing ]");
        }
        let octal = self.rest.bytes().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
        // `\1` alone would be a backreference.
        if octal > 1 || self.rest.starts_with('0') {
            return self.code_point(octal, 8);
        }
        Ok(match self.next().ok_or(r"trailing \")? {
            'x' if self.eat("{") => {
                let c = self.code_point(self.rest.find('}').ok_or(BAD_ESCAPE)?, 16)?;
                self.next();
                c
            }
            'x' => self.code_point(2, 16)?,
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            c if c.is_ascii() && !c.is_ascii_alphanumeric() => c,
            _ => return Err(BAD_ESCAPE),
        })
    }

    fn code_point(&mut self, length: usize, radix: u32) -> Step<char> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length).ok_or(BAD_ESCAPE)?;
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
        let code = code.filter(|code| !self.of_bytes || *code <= 0xff);
        code.and_then(char::from_u32).ok_or(BAD_ESCAPE)
    }
}
