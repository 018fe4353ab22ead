//! Functions that give text without working on any.

use uuid::Uuid;

use crate::kernel::Kernel;
use crate::signature::Param::Free;
use crate::signature::{Function, Invocation, STRING, build, take};
use crate::{Constant, Fallible, Typed};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "COLLATE",
        summary: "The text itself, under the empty or the `'binary'` collation. No other is \
                  supported.",
        overloads: &[build(&[STRING, STRING], STRING, collate)],
    },
    Function {
        name: "GENERATE_UUID",
        summary: "A random UUID, in lower case.",
        overloads: &[build(&[], STRING, generate_uuid)],
    },
    Function {
        name: "SESSION_USER",
        summary: "Who runs the query.",
        overloads: &[build(&[], STRING, |it| {
            Ok(Typed::from(&Constant::string(&it.environment.user)))
        })],
    },
    Function {
        name: "TYPEOF",
        summary: "The name of the argument's type.",
        overloads: &[build(&[Free], STRING, |it| {
            Ok(Typed::from(&Constant::string(&it.args[0].ty.to_string())))
        })],
    },
];

fn collate(invocation: Invocation<'_>) -> Fallible<Typed> {
    let [text, collation] = take(invocation.args);
    match collation.as_text() {
        Some("" | "binary") => Ok(Typed { literal: None, ..text }),
        _ => Err("COLLATE is not supported".to_owned()),
    }
}

fn generate_uuid(Invocation { name, returns, .. }: Invocation<'_>) -> Fallible<Typed> {
    let uuids =
        Kernel::new(name, returns, |call| call.map_rows(|_| Ok(Uuid::new_v4().to_string())));
    Ok(uuids.volatile().call(Vec::new()))
}
