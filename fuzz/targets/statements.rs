//! The lexer and the parser take any text.
#![no_main]

libfuzzer_sys::fuzz_target!(|sql: &str| {
    if loadbay_syntax::parse_script(sql).is_ok() {
        assert!(!loadbay_syntax::is_incomplete(sql));
    }
    let _ = loadbay_syntax::parse_expression(sql);
    let _ = loadbay_syntax::parse_type(sql);
});
