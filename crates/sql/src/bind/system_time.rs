//! The time of FOR SYSTEM_TIME AS OF.

use datafusion::scalar::ScalarValue;
use loadbay_functions::coerce::try_coerce;
use loadbay_functions::{Ty, Typed};
use loadbay_schema::text::cast_from_string;
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{Expr, ExprKind};
use loadbay_syntax::error_at;

use super::scope::Scope;
use super::{Binder, Place};
use crate::plan::fold;

const CLAUSE: &str = "FOR SYSTEM_TIME AS OF";

impl Binder<'_> {
    /// In microseconds.
    pub(crate) fn system_time(&self, time: &Expr) -> Result<i64> {
        let value = self.time_part(time)?;
        let problem = format!("{CLAUSE} must be of type TIMESTAMP but was of type {}", value.ty);
        let value =
            try_coerce(value, &Type::Timestamp.into()).unwrap_or(Err(problem)).at(time.at)?;
        self.refuse_zoneless(time)?;
        match fold(&value.expr)? {
            Some(ScalarValue::TimestampMicrosecond(Some(micros), _)) => Ok(micros),
            _ => {
                Err(error_at(time.at, format_args!("{CLAUSE} must be a constant other than NULL")))
            }
        }
    }

    fn time_part(&self, expr: &Expr) -> Result<Typed> {
        self.clause(CLAUSE, &Scope::default()).expr(expr)
    }

    /// BigQuery reads such a time in Los Angeles here, and in UTC anywhere else. Whichever of the
    /// two was not meant would restore the wrong rows.
    fn refuse_zoneless(&self, time: &Expr) -> Result<()> {
        let text = match &time.kind {
            ExprKind::TypedLiteral { text, .. } => text.clone(),
            ExprKind::Cast(cast) if cast.time_zone.is_none() => {
                return self.refuse_zoneless(&cast.value);
            }
            ExprKind::Call(call) if let Some(inner) = zone_giver(call) => {
                return self.refuse_zoneless(inner);
            }
            _ => match self.time_part(time)? {
                Typed { ty: Ty::Scalar(Type::String), expr, .. } => {
                    fold(&expr)?.map(|text| text.to_string()).unwrap_or_default()
                }
                _ => return Ok(()),
            },
        };
        if cast_from_string(&text, Type::DateTime).is_err() {
            return Ok(());
        }
        let advice = format_args!(
            "A time without a zone is not supported in {CLAUSE}, where BigQuery reads it in \
             America/Los_Angeles. Name the zone: TIMESTAMP('{text}', 'UTC')"
        );
        Err(error_at(time.at, advice))
    }
}

/// The argument that decides in which zone `call` reads its time, unless the call names one.
fn zone_giver(call: &loadbay_syntax::ast::Call) -> Option<&Expr> {
    match (call.name.to_string().to_ascii_uppercase().as_str(), &call.args[..]) {
        ("TIMESTAMP", [time])
        | ("TIMESTAMP_ADD" | "TIMESTAMP_SUB", [time, _])
        | ("PARSE_TIMESTAMP", [_, time]) => Some(time),
        _ => None,
    }
}
