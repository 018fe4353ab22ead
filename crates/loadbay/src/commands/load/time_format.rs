//! Guesses from one value how a file writes its dates and times.

use loadbay_schema::Type;

/// The formats that may read `value`, leaving out the one that needs no flag.
pub(super) fn guess(ty: Type, value: &str) -> Vec<String> {
    let value = value.trim();
    let (date, time) = match (ty, value.split_once(' ')) {
        (Type::Time, _) => return clock(value).filter(|f| f.ends_with("AM")).into_iter().collect(),
        (Type::DateTime | Type::Timestamp, Some((date, time))) => match clock(time) {
            Some(time) => (date, format!(" {time}")),
            None => return Vec::new(),
        },
        _ => (value, String::new()),
    };
    let dates = calendars(date).into_iter();
    dates.filter(|date| date != "YYYY-MM-DD" || time.ends_with("AM")).map(|d| d + &time).collect()
}

fn calendars(text: &str) -> Vec<String> {
    let Some(separator) = text.chars().find(|c| "/.-".contains(*c)) else {
        let is_compact = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
        return if is_compact { vec!["YYYYMMDD".into()] } else { Vec::new() };
    };
    let [first, second, third] = text.split(separator).collect::<Vec<_>>()[..] else {
        return Vec::new();
    };
    let year = if third.len() == 2 { "RR" } else { "YYYY" };
    let orders =
        [["YYYY", "MM", "DD"], ["MM", "DD", year], ["DD", "MM", year], ["DD", "MON", year]];
    let fits = |order: &[&str; 3]| order.iter().zip([first, second, third]).all(element_fits);
    orders.into_iter().filter(fits).map(|order| order.join(&separator.to_string())).collect()
}

fn element_fits((element, text): (&&str, &str)) -> bool {
    match (*element, text.parse::<u16>()) {
        ("MON", _) => text.len() == 3 && text.chars().all(char::is_alphabetic),
        ("MM", Ok(month)) => (1..=12).contains(&month),
        ("DD", Ok(day)) => (1..=31).contains(&day),
        (year, number) => number.is_ok() && text.len() == year.len(),
    }
}

fn clock(text: &str) -> Option<String> {
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let (hour, meridian) = match text[digits.len()..].to_uppercase().as_str() {
        "" => ("HH24", ""),
        " AM" | " PM" => ("HH12", " AM"),
        "AM" | "PM" => ("HH12", "AM"),
        _ => return None,
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let rest = match (whole.matches(':').count(), fraction.len()) {
        (1, 0) => ":MI".into(),
        (2, 0) => ":MI:SS".into(),
        (2, places @ 1..=6) => format!(":MI:SS.FF{places}"),
        _ => return None,
    };
    let is_plain = digits.chars().all(|c| c.is_ascii_digit() || c == ':' || c == '.');
    is_plain.then(|| format!("{hour}{rest}{meridian}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_every_order_that_fits() {
        assert_eq!(guess(Type::Date, "01/15/2020"), ["MM/DD/YYYY"]);
        assert_eq!(guess(Type::Date, "15.1.20"), ["DD.MM.RR"]);
        assert_eq!(guess(Type::Date, "01/02/2020"), ["MM/DD/YYYY", "DD/MM/YYYY"]);
        assert_eq!(guess(Type::Date, "15-Jan-2020"), ["DD-MON-YYYY"]);
        assert_eq!(guess(Type::Timestamp, "1/15/2020 3:04:05 PM"), ["MM/DD/YYYY HH12:MI:SS AM"]);
        assert_eq!(guess(Type::Time, "3:04 pm"), ["HH12:MI AM"]);
    }

    #[test]
    fn offers_nothing_when_no_format_would_help() {
        for value in ["2020-02-30", "13/13/2020", "soon", "", "2020-01-15 10:00"] {
            assert_eq!(guess(Type::Date, value), [""; 0], "{value}");
        }
    }
}
