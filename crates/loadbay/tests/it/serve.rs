//! The refusals of `serve`. A running one is tested in `tests/clients`.

use std::net::TcpListener;

use crate::harness::Sandbox;

#[test]
fn an_address_beyond_loopback_needs_credentials() {
    // No machine has this address, so nothing could listen even if it were not refused.
    Sandbox::new().misused("serve --host 192.0.2.1").says("--allow_unauthenticated");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sandbox, address) = (Sandbox::new(), taken.local_addr().unwrap());
    let fails = |flags| sandbox.fails(&format!("serve --port {} {flags}", address.port()));
    fails("").says(&format!("Cannot listen on {address}"));
    fails("--allowed_locations 'EU, US'").says("Invalid location \" US\"");
    fails("--credentials absent.json").says("Cannot read absent.json");
    fails("--tls_cert employees.csv --tls_key employees.csv").says("Cannot use the certificate");
}
