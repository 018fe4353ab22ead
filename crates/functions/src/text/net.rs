//! IP addresses, which are BYTES in network order, and the hosts of URLs.

use std::net::IpAddr;

use loadbay_schema::text::shown;

use crate::signature::{BYTES, Function, INT64, Invocation, Overload, STRING, build, kernel};
use crate::{Fallible, Typed};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "NET.HOST",
        summary: "The host in a URL, as it is written, or NULL if there is none.",
        overloads: &[kernel(&[STRING], STRING, |call| call.map(|url| Ok(host(url))))],
    },
    Function {
        name: "NET.IP_FROM_STRING",
        summary: "The 4 or 16 bytes of an IPv4 or IPv6 address.",
        overloads: &[kernel(&[STRING], BYTES, |call| call.map(parse))],
    },
    Function {
        name: "NET.SAFE_IP_FROM_STRING",
        summary: "Like NET.IP_FROM_STRING, but NULL for what is no address.",
        overloads: &[kernel(&[STRING], BYTES, |call| call.safe().map(parse))],
    },
    Function {
        name: "NET.IP_TO_STRING",
        summary: "The text of an address of 4 or 16 bytes.",
        overloads: &[kernel(&[BYTES], STRING, |call| call.map(spell))],
    },
    Function {
        name: "NET.IP_NET_MASK",
        summary: "4 or 16 bytes, with a number of leading bits set.",
        overloads: &[kernel(&[INT64, INT64], BYTES, |call| {
            call.map(|(length, bits)| mask("NET.IP_NET_MASK", length, bits))
        })],
    },
    Function {
        name: "NET.IP_TRUNC",
        summary: "An address with all but a number of leading bits cleared.",
        overloads: &[kernel(&[BYTES, INT64], BYTES, |call| call.map(truncate))],
    },
    Function {
        name: "NET.IPV4_FROM_INT64",
        summary: "The IPv4 address with a number, which may be signed or unsigned.",
        overloads: &[kernel(&[INT64], BYTES, |call| call.map(from_number))],
    },
    Function {
        name: "NET.IPV4_TO_INT64",
        summary: "The unsigned number of an IPv4 address.",
        overloads: &[kernel(&[BYTES], INT64, |call| call.map(to_number))],
    },
    Function { name: "NET.PUBLIC_SUFFIX", summary: "Not supported.", overloads: BY_SUFFIX_LIST },
    Function { name: "NET.REG_DOMAIN", summary: "Not supported.", overloads: BY_SUFFIX_LIST },
];

const BY_SUFFIX_LIST: &[Overload] = &[build(&[STRING], STRING, refuse)];

fn refuse(invocation: Invocation<'_>) -> Fallible<Typed> {
    Err(format!("Function {} is not supported", invocation.name))
}

/// Takes a backslash for a slash, as browsers do, and needs no scheme.
fn host(url: &str) -> Option<&str> {
    const SLASHES: [char; 2] = ['/', '\\'];
    const ENDS: [char; 4] = ['/', '\\', '?', '#'];
    let url = url.trim_ascii();
    let after_scheme = url.split_once(':').filter(|(scheme, _)| !scheme.contains(ENDS));
    let slashed = after_scheme.map_or(url, |(_, rest)| rest);
    let rest = slashed.strip_prefix(SLASHES).and_then(|rest| rest.strip_prefix(SLASHES));
    let authority = rest.unwrap_or(url).split(ENDS).next()?.rsplit('@').next()?;
    // An IPv6 address has colons of its own.
    let bracketed =
        authority.strip_prefix('[').map_or(0, |it| it.find(']').unwrap_or(it.len()) + 1);
    let port = authority[bracketed..].find(':').map_or(authority.len(), |at| bracketed + at);
    let host = authority[..port].trim_start_matches('.');
    let with_one_dot = host.trim_end_matches('.').len() + 1;
    Some(host.get(..with_one_dot).unwrap_or(host)).filter(|host| !host.is_empty())
}

fn parse(text: &str) -> Fallible<Vec<u8>> {
    match text.parse() {
        Ok(IpAddr::V4(address)) => Ok(address.octets().into()),
        Ok(IpAddr::V6(address)) => Ok(address.octets().into()),
        Err(_) => Err(format!(
            "NET.IP_FROM_STRING() encountered an unparseable IP-address: {}",
            shown(text)
        )),
    }
}

fn spell(bytes: &[u8]) -> Fallible<String> {
    let address = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    let address = address.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
    address.map(|it| it.to_string()).map_err(|_| bad_length("NET.IP_TO_STRING", bytes.len() as i64))
}

fn bad_length(function: &str, length: i64) -> String {
    format!("{function}() takes 4 (for IPv4) or 16 (for IPv6) bytes; got {length}")
}

fn mask(function: &str, length: i64, bits: i64) -> Fallible<Vec<u8>> {
    if ![4, 16].contains(&length) {
        return Err(bad_length(function, length));
    }
    if !(0..=8 * length).contains(&bits) {
        let most = 8 * length;
        return Err(format!("{function}() takes a prefix of 0 to {most} bits; got {bits}"));
    }
    let mask = !u128::MAX.unbounded_shr(bits as u32);
    Ok(mask.to_be_bytes()[..length as usize].to_vec())
}

fn truncate((address, bits): (&[u8], i64)) -> Fallible<Vec<u8>> {
    let mask = mask("NET.IP_TRUNC", address.len() as i64, bits)?;
    Ok(mask.into_iter().zip(address).map(|(mask, byte)| mask & byte).collect())
}

fn from_number(number: i64) -> Fallible<Vec<u8>> {
    if !(i32::MIN.into()..=u32::MAX.into()).contains(&number) {
        return Err(format!("NET.IPV4_FROM_INT64() takes -0x80000000 to 0xFFFFFFFF; got {number}"));
    }
    Ok((number as u32).to_be_bytes().into())
}

fn to_number(address: &[u8]) -> Fallible<i64> {
    let number = address.try_into().map(|octets| u32::from_be_bytes(octets).into());
    number.map_err(|_| format!("NET.IPV4_TO_INT64() takes 4 bytes; got {}", address.len()))
}
