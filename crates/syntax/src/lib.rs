//! GoogleSQL's grammar: from text to a syntax tree. It knows nothing of tables or functions.

pub mod ast;
mod error;
mod keywords;
mod lexer;
mod parser;

use loadbay_schema::Result;

use ast::{Expr, Query, Statement, TypeName};
pub use error::{error_at, split_location, unsupported};
pub use keywords::{identifier, keywords};
use parser::Parser;
pub use parser::{MAX_DEPTH, too_deep};

/// One statement or more.
pub fn parse_script(sql: &str) -> Result<Vec<Statement>> {
    Parser::new(sql)?.whole(Parser::script)
}

/// One query, with or without a closing semicolon.
pub fn parse_query(sql: &str) -> Result<Query> {
    Parser::new(sql)?.whole(|parser| {
        let query = parser.query()?;
        parser.eat(";");
        Ok(query)
    })
}

pub fn parse_expression(sql: &str) -> Result<Expr> {
    Parser::new(sql)?.whole(Parser::expr)
}

pub fn parse_type(sql: &str) -> Result<TypeName> {
    Parser::new(sql)?.whole(Parser::type_name)
}

/// Whether `sql` is no script yet, but further lines could make it one.
pub fn is_incomplete(sql: &str) -> bool {
    Parser::new(sql)
        .is_ok_and(|mut parser| parser.whole(Parser::script).is_err() && parser.ran_out())
}
