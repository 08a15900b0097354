//! A table with a decision on each row.

use wildmatch::WildMatch;

use super::{NoRow, Row, name, stamp};
use crate::assembly::{Context, Name, Value};
use crate::format::{Skip, Stamp};
use crate::logs::cells::{Separator, Splitter, cell};
use crate::logs::columns::{Column, Columns, Naming, key};
use crate::logs::state::{State, number};

/// What a table of decisions must have, with the usual headings of each. Only the probability may be left out.
const PARTS: [(Column, &[&str]); 3] = [
    (Column::Action, &["action", "arm", "item", "itemid", "actionid", "choice", "served"]),
    (Column::Reward, &["reward", "click", "clicked"]),
    (Column::Probability, &["probability", "propensity", "propensityscore", "pscore", "prob", "actionprob"]),
];
const NAME_THEM: &str =
    "name the columns, as in --columns action=item,reward=click,probability=p,context=city";

pub(in crate::logs) struct Table {
    splitter: Splitter,
    header: Vec<String>,
    header_line: usize,
    columns: Columns,
    context: Fields,
}

/// The place of each context field, with its name.
type Fields = Vec<(usize, Name)>;

impl Table {
    /// A table is one of decisions if the user names such a column, or if its header has all three.
    pub(super) fn recognise(
        lines: &[(usize, String)],
        namings: &[Naming],
    ) -> Result<Option<Self>, (usize, String, String)> {
        let is_named = namings.iter().any(|it| it.column.is_of_decisions());
        let mut nearest: Option<(usize, (usize, String, String))> = None;
        for (line, text) in lines.iter().filter(|(_, text)| !text.trim_start().starts_with('{')) {
            for separator in Separator::ALL {
                let mut splitter = Splitter::new(separator);
                let header: Vec<String> = splitter.split(text).iter().map(|cell| cell.to_string()).collect();
                match Self::columns(&header, namings) {
                    Ok((columns, context)) if is_named || columns.get(Column::Probability).is_some() => {
                        return Ok(Some(Self { splitter, header, header_line: *line, columns, context }));
                    }
                    // The header is the first line with the most cells that a mark parts.
                    Err((cause, remedy))
                        if matches!(separator, Separator::Mark(_))
                            && nearest.as_ref().is_none_or(|(most, _)| header.len() > *most) =>
                    {
                        nearest = Some((header.len(), (*line, cause, remedy)));
                    }
                    _ => {}
                }
            }
        }
        nearest.filter(|_| is_named).map_or(Ok(None), |(_, fault)| Err(fault))
    }

    pub(super) fn row(&mut self, text: &str, line: usize) -> Result<Row, NoRow> {
        let cells = self.splitter.split(text);
        // Tables that were joined end to end have several.
        if cells.iter().eq(&self.header) {
            return Err(NoRow::Header);
        }
        if line < self.header_line {
            return Err(NoRow::Skipped(Skip::Title));
        }
        if !text.contains(char::is_alphanumeric) {
            return Err(NoRow::Skipped(Skip::NoDecision));
        }
        if has_an_open_quote(text) {
            return Err(NoRow::Bad(
                "a cell in quotes runs on past the end of the line".to_owned(),
                "take the line break out of it",
            ));
        }
        if cells.len() > self.header.len() {
            return Err(NoRow::Bad(
                "the row has more cells than the header".to_owned(),
                "put a cell that holds the separator in quotes",
            ));
        }
        let get = |column| cell(&cells, self.columns.get(column));
        let time = match [Column::Date, Column::Time].map(get) {
            [Some(date), Some(time)] if Stamp::parse(time).is_none() => {
                Some(stamp(&format!("{date} {time}"))?)
            }
            [_, time] => time.map(stamp).transpose()?,
        };
        let action = get(Column::Action)
            .ok_or_else(|| NoRow::Bad("the row has no action".to_owned(), "fill it in"))?;
        let field = |&(at, field): &(usize, Name)| {
            Ok((field, cell(&cells, Some(at)).map_or(Ok(Value::Missing), value)?))
        };
        Ok(Row {
            time,
            user: get(Column::User).map(name).transpose()?,
            context: self.context.iter().map(field).collect::<Result<_, NoRow>>()?,
            on_offer: Vec::new(),
            action: name(action)?,
            probability: get(Column::Probability).map_or(Ok(None), |text| quantity("probability", text))?,
            reward: get(Column::Reward).map_or(Ok(None), |text| quantity("reward", text))?,
        })
    }

    /// Which columns were taken for what.
    pub(super) fn describe(&self) -> String {
        let roles =
            [Column::Action, Column::Reward, Column::Probability, Column::Time, Column::Date, Column::User];
        let named = roles
            .into_iter()
            .filter_map(|it| Some(format!("{it}={}", self.header.get(self.columns.get(it)?)?)));
        let context: Vec<&str> = self.context.iter().map(|(_, field)| field.as_str()).collect();
        let context = if context.is_empty() {
            "no column is context; context=HEADING names one".to_owned()
        } else {
            format!("the context is {:.200}", context.join(", "))
        };
        format!("the columns are {}; {context}", named.collect::<Vec<_>>().join(","))
    }

    fn columns(header: &[String], namings: &[Naming]) -> Result<(Columns, Fields), (String, String)> {
        let (fields, others): (Vec<Naming>, Vec<Naming>) =
            namings.iter().cloned().partition(|it| it.column == Column::Context);
        let mut columns = Columns::find(header, &others).map_err(|naming| naming.fault(header))?;
        for (column, headings) in PARTS {
            let usual =
                headings.iter().find_map(|&heading| header.iter().position(|cell| key(cell) == heading));
            match columns.get(column).or(usual) {
                Some(at) => columns = columns.with(column, at),
                None if column == Column::Probability => {}
                None => return Err((format!("no column holds the {column}"), NAME_THEM.to_owned())),
            }
        }
        // The answer must never be part of what a learner is told.
        let is_free = |at: usize| PARTS.iter().all(|&(column, _)| columns.get(column) != Some(at));
        let mut context = Vec::new();
        for naming in &fields {
            let pattern = WildMatch::new_case_insensitive(&naming.heading);
            let fits = |&at: &usize| {
                is_free(at) && (pattern.matches(&header[at]) || naming.heading == (at + 1).to_string())
            };
            let found: Vec<usize> = (0..header.len()).filter(fits).collect();
            if found.is_empty() {
                return Err(naming.fault(header));
            }
            for at in found {
                let field = Name::parse(&header[at])
                    .map_err(|cause| (format!("in heading {}: {cause}", at + 1), "rename it".to_owned()))?;
                context.push((at, field));
            }
        }
        if context.len() > Context::MAX_FIELDS {
            return Err((
                format!("the context has more than {} fields", Context::MAX_FIELDS),
                "name fewer".to_owned(),
            ));
        }
        Ok((columns, context))
    }
}

/// A quote in the middle of a cell, as in `24" screen`, opens nothing.
fn has_an_open_quote(line: &str) -> bool {
    let opens_a_cell =
        |(before, _): (&str, &str)| before.is_empty() || before.ends_with([',', ';', '|', '\t']);
    line.matches('"').count() % 2 == 1 && line.rsplit_once('"').is_some_and(opens_a_cell)
}

/// A number, a percentage, or a yes or no. Nothing, for a cell that says that it is not known.
fn quantity(what: &str, text: &str) -> Result<Option<f64>, NoRow> {
    let percentage = || Some(number(text.strip_suffix('%')?.trim_end())? / 100.0);
    match (number(text).or_else(percentage), State::parse(text)) {
        (Some(number), _) => Ok(Some(number)),
        (_, Some(State::On)) => Ok(Some(1.0)),
        (_, Some(State::Off)) => Ok(Some(0.0)),
        (_, Some(State::Unknown)) => Ok(None),
        _ => Err(NoRow::Bad(format!("the {what} is {text:.40?}"), "write it as a number")),
    }
}

fn value(text: &str) -> Result<Value, NoRow> {
    Ok(match (number(text), text.to_ascii_lowercase().parse()) {
        (Some(number), _) => Value::Number(number),
        (_, Ok(flag)) => Value::Flag(flag),
        _ => Value::Text(name(text)?),
    })
}
