//! The OVER and WINDOW clauses.

use loadbay_functions::{Bound, Frame, Unit, Window};
use loadbay_schema::Result;
use loadbay_syntax::ast::{self, FrameBound, FrameUnit};

use super::Place;
use super::expr::Clause;

impl Clause<'_> {
    pub(super) fn window(&self, written: &ast::Window) -> Result<Window> {
        let ast::Window { base, partition_by, order_by, frame, at } = written;
        let mut window = Window::default();
        if let Some(name) = base {
            let known = self.windows.unwrap_or_default();
            let position = known.iter().position(|(other, _)| other.is(&name.value));
            let position =
                position.ok_or_else(|| format!("Unrecognized window alias {}", name.value));
            let position = position.at(name.at)?;
            // A window may build only on those before it.
            window =
                Self { windows: Some(&known[..position]), ..*self }.window(&known[position].1)?;
            let clashes = [
                (!partition_by.is_empty(), "PARTITION BY"),
                (
                    !order_by.is_empty() && (!window.order_by.is_empty() || window.frame.is_some()),
                    "ORDER BY",
                ),
                (frame.is_some() && window.frame.is_some(), "A window frame"),
            ];
            if let Some((_, clause)) = clashes.iter().find(|(clashes, _)| *clashes) {
                return Err(format!("{clause} cannot be added to the window {}", name.value))
                    .at(*at);
            }
        }
        for key in partition_by {
            let value = self.expr(key)?;
            if !value.ty.is_groupable() {
                return Err(format!(
                    "Partitioning by expressions of type {} is not allowed",
                    value.ty
                ))
                .at(key.at);
            }
            window.partition_by.push(value);
        }
        window.order_by.extend(self.sort_keys(order_by)?);
        if let Some(ast::Frame { unit, start, end, at: _ }) = frame {
            let unit = if *unit == FrameUnit::Rows { Unit::Rows } else { Unit::Range };
            window.frame = Some(Frame { unit, start: self.bound(start)?, end: self.bound(end)? });
        }
        Ok(window)
    }

    fn bound(&self, bound: &FrameBound) -> Result<Bound> {
        Ok(match bound {
            FrameBound::UnboundedPreceding => Bound::UnboundedPreceding,
            FrameBound::Preceding(offset) => Bound::Preceding(self.expr(offset)?),
            FrameBound::CurrentRow => Bound::CurrentRow,
            FrameBound::Following(offset) => Bound::Following(self.expr(offset)?),
            FrameBound::UnboundedFollowing => Bound::UnboundedFollowing,
        })
    }
}
