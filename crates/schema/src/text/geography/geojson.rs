//! GeoJSON geometries (RFC 7946) as WKT.

use serde_json::Value;

use super::parenthesized;

pub(super) fn to_wkt(text: &str) -> Option<String> {
    shape(&serde_json::from_str(text).ok()?)
}

fn shape(json: &Value) -> Option<String> {
    let (kind, coordinates) = (json["type"].as_str()?, &json["coordinates"]);
    let body = match kind {
        "Point" if coordinates.as_array()?.is_empty() => "EMPTY".into(),
        "Point" => format!("({})", positions(coordinates, 0)?),
        "LineString" | "MultiPoint" => positions(coordinates, 1)?,
        "Polygon" | "MultiLineString" => positions(coordinates, 2)?,
        "MultiPolygon" => positions(coordinates, 3)?,
        "GeometryCollection" => parenthesized(json["geometries"].as_array()?.iter().map(shape))?,
        _ => return None,
    };
    Some(format!("{kind} {body}"))
}

/// `depth` counts the arrays around each position.
fn positions(json: &Value, depth: usize) -> Option<String> {
    match (depth, json.as_array()?.as_slice()) {
        (0, [x, y]) => Some(format!("{} {}", x.as_f64()?, y.as_f64()?)),
        (0, _) => None,
        (_, items) => parenthesized(items.iter().map(|item| positions(item, depth - 1))),
    }
}
