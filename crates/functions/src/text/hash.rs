//! Hashes. That of a STRING is that of its UTF-8.

use md5::{Digest, Md5};
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512, digest};

use super::farmhash::fingerprint;
use crate::signature::{BYTES, Function, INT64, STRING, kernel};

macro_rules! of_either {
    ($returns:ident, $hash:expr) => {
        &[
            kernel(&[STRING], $returns, |call| call.map(|text: &str| Ok($hash(text.as_bytes())))),
            kernel(&[BYTES], $returns, |call| call.map(|bytes: &[u8]| Ok($hash(bytes)))),
        ]
    };
}

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "FARM_FINGERPRINT",
        summary: "FarmHash's Fingerprint64.",
        overloads: of_either!(INT64, |bytes| fingerprint(bytes).cast_signed()),
    },
    Function {
        name: "MD5",
        summary: "The 16 bytes of the MD5 hash.",
        overloads: of_either!(BYTES, |bytes| Md5::digest(bytes).to_vec()),
    },
    Function {
        name: "SHA1",
        summary: "The 20 bytes of the SHA-1 hash.",
        overloads: of_either!(BYTES, sha(&SHA1_FOR_LEGACY_USE_ONLY)),
    },
    Function {
        name: "SHA256",
        summary: "The 32 bytes of the SHA-256 hash.",
        overloads: of_either!(BYTES, sha(&SHA256)),
    },
    Function {
        name: "SHA512",
        summary: "The 64 bytes of the SHA-512 hash.",
        overloads: of_either!(BYTES, sha(&SHA512)),
    },
];

fn sha(algorithm: &'static Algorithm) -> impl Fn(&[u8]) -> Vec<u8> {
    move |bytes| digest(algorithm, bytes).as_ref().to_vec()
}
