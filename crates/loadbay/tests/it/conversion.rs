//! Schema tables and the rules for imperfect numbers.

use crate::harness::Sandbox;

fn sandbox(rows: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("types.csv", "Before,Type\nkey,K\nnet kg,F\nnote,U\n");
    sandbox.write("a.csv", format!("key,net kg,note\n{rows}"));
    sandbox
}

#[test]
fn a_schema_table_gives_the_types() {
    let sandbox = sandbox("1,2,007\n");
    sandbox.ok("load d.t a.csv types.csv");
    assert_eq!(sandbox.rows("d.t"), "1,2.0,007\n");

    sandbox.write("other.csv", "Kind;Column\nF;key\nK;net kg\n;note\n");
    sandbox.misused("load d.u a.csv other.csv").says("Before and Type");
    sandbox.ok("load --schema_name_column=Column --schema_type_column=Kind d.u a.csv other.csv");
    assert_eq!(sandbox.rows("d.u"), "1.0,2,007\n");
}

#[test]
fn fractions_and_words_abort_unless_a_rule_takes_them() {
    let sandbox = sandbox("3.7,n/a,a\n-3.2,1,b\n25.00,1,c\nnone,1,d\n");
    sandbox.fails("load d.t a.csv types.csv").says("errors: 4;");
    sandbox.fails("load --on_not_a_number=null d.t a.csv types.csv").says("errors: 3;");
    sandbox
        .ok("load --on_fraction=floor --on_not_a_number=null d.t a.csv types.csv")
        .says("Rounded 2 values down to an integer: key (2).")
        .says("Loaded 2 values as NULL for not being a number: key (1), net_kg (1).");
    assert_eq!(sandbox.rows("d.t"), ",1.0,d\n-4,1.0,b\n3,,a\n25,1.0,c\n");
}

#[test]
fn the_key_rule_is_opt_in() {
    let sandbox = sandbox("-1,1,a\n4294967293,1,b\n4294967294,1,c\n");
    sandbox.ok("load d.any a.csv types.csv");
    sandbox
        .fails("load --on_key_out_of_range=abort d.t a.csv types.csv")
        .says("errors: 2;")
        .says("4294967293");
    sandbox
        .ok("load --on_key_out_of_range=clamp d.clamped a.csv types.csv")
        .says("Clamped 2 values");
    let keys = |table: &str| {
        sandbox.ok(&format!("query --format=csv 'SELECT note, key FROM {table} ORDER BY 1'")).stdout
    };
    assert_eq!(keys("d.clamped"), "note,key\na,0\nb,4294967293\nc,4294967293\n");
    sandbox.ok("load --on_key_out_of_range=null d.nulled a.csv types.csv");
    assert_eq!(keys("d.nulled"), "note,key\na,\nb,4294967293\nc,\n");
}
