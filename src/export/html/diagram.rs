//! Draws links: requirers on the left, providers on the right, and a curve for each link.

use indexmap::IndexSet;
use maud::{Html, html};

use crate::assembly::{Link, Name};

#[derive(Default)]
pub(super) struct Diagram {
    pub(super) columns: [IndexSet<Name>; 2],
    /// Struck through.
    pub(super) down: Vec<Name>,
    /// Each with the class that colours it.
    links: Vec<(Link, &'static str)>,
}

impl Diagram {
    pub(super) fn link(&mut self, link: Link, class: &'static str) {
        self.columns[0].insert(link.from);
        self.columns[1].insert(link.to);
        self.links.push((link, class));
    }

    /// Names are text in a grid of equal rows, so that a long one wraps. The curves are stretched to fit between them.
    pub(super) fn draw(&self) -> Html {
        // Counted in half rows, so that the shorter column can be centred.
        let height = 2 * self.columns[0].len().max(self.columns[1].len());
        let middle = |side: usize, name: Name| {
            let column = &self.columns[side];
            height / 2 - column.len() + 2 * column.get_index_of(&name).unwrap_or(0) + 1
        };
        let said: Vec<String> = self.links.iter().map(|(link, _)| link.to_string()).collect();
        html! {
            div.diagram role="img" aria-label={ "Links: " (said.join(", ")) } {
                div.curves style={ "grid-row:1/span " (height.max(1)) } {
                    svg viewBox={ "0 0 2 " (height) } preserveAspectRatio="none" {
                        @for &(link, class) in &self.links {
                            @let (from, to) = (middle(0, link.from), middle(1, link.to));
                            path class=(class) d=(format!("M0 {from}C1 {from} 1 {to} 2 {to}")) { title { (link) } }
                        }
                    }
                }
                @for (side, column) in self.columns.iter().enumerate() {
                    @for &name in column {
                        @let is_linked = self.links.iter().any(|(link, _)| [link.from, link.to][side] == name);
                        span.(["from", "to"][side]).linked[is_linked].down[self.down.contains(&name)]
                            style={ "grid-row:" (middle(side, name)) "/span 2" } { (name) }
                    }
                }
            }
        }
    }
}
