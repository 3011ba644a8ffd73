//! The report as one page that needs no other file, for a reader who has never heard of glTF.
//!
//! Its policy lets only its own style and script run. Text from the model is escaped here, or set
//! as text by the script.

mod glossary;
mod images;
mod lookup;
mod overview;
mod remedies;
mod savings;
mod setup;

use std::fmt::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use html_escape::encode_safe as escaped;
use sha2::{Digest, Sha256};

use super::Report;
use super::pictures::Png;

pub(super) fn page(report: &Report, title: &str) -> Result<String, fmt::Error> {
    let mut body = String::new();
    overview::write(&mut body, report)?;
    setup::write(&mut body, report)?;
    remedies::write_advice(&mut body, report)?;
    savings::write(&mut body, report)?;
    images::write(&mut body, report)?;
    remedies::write_reasons(&mut body, report)?;
    remedies::write_merged(&mut body, report)?;
    lookup::write_form(&mut body, report)?;
    let glossary = glossary::for_text(&body)?;

    // A browser hashes the text with its line ends made plain.
    let [style, script] =
        [include_str!("style.css"), include_str!("lookup.mjs")].map(|text| text.replace('\r', ""));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src '{}'; script-src '{}'; base-uri 'none'; \
         form-action 'none'",
        hash(&style),
        hash(&script)
    );
    let (title, preset, version) = (escaped(title), report.preset, env!("CARGO_PKG_VERSION"));
    let search = if report.parts.is_empty() { "" } else { lookup::LINK };
    let mut page = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title} · meshtwin report</title>
<style>{style}</style>
<main>
<header><p>Model optimization report</p><h1>{title}</h1>{search}</header>
{body}{glossary}<footer>Made by meshtwin {version} with <code>--preset {preset}</code>.</footer>
</main>
"#
    );
    if !report.parts.is_empty() {
        writeln!(page, r#"<data id="index" value="{}"></data>"#, lookup::index(report))?;
        writeln!(page, r#"<script type="module">{script}</script>"#)?;
    }
    Ok(page + "</html>\n")
}

/// How a content security policy names an inline style or script.
fn hash(text: &str) -> String {
    format!("sha256-{}", STANDARD.encode(Sha256::digest(text)))
}

fn image(png: &Png, description: &str) -> String {
    format!(
        r#"<img alt="{description}" width="{}" height="{}" src="data:image/png;base64,{}">"#,
        png.size.width,
        png.size.height,
        STANDARD.encode(&png.bytes)
    )
}

/// A bar as long as `value` is of `whole`. The policy allows no style attribute, so it is a drawing.
fn bar(class: &str, value: u64, whole: u64) -> String {
    /// Anything at all gets a sliver.
    const LEAST_PERCENT: f64 = 0.6;
    let percent = 100.0 * value as f64 / whole.max(1) as f64;
    let percent = if value > 0 { percent.max(LEAST_PERCENT) } else { 0.0 };
    format!(
        r#"<svg class="bar {class}" aria-hidden="true"><rect width="{percent:.1}%" height="100%" rx="2"/></svg>"#
    )
}

/// A name from the model, whole. It cannot turn the direction of the text around it.
fn name(name: &str) -> String {
    if name.is_empty() { "(no name)".to_owned() } else { format!("<bdi>{}</bdi>", escaped(name)) }
}

/// Sentences of the report, with the flags in them set as code.
fn prose(text: &str) -> String {
    let mut words = text.split(' ');
    let mut html = Vec::new();
    while let Some(word) = words.next() {
        let value = if matches!(word, "--preset" | "--textures") { words.next() } else { None };
        let phrase = value.map_or(word.to_owned(), |value| format!("{word} {value}"));
        let flag = phrase.trim_end_matches(['.', ',']);
        html.push(match phrase.starts_with("--") {
            true => format!("<code>{}</code>{}", escaped(flag), &phrase[flag.len()..]),
            false => escaped(word).into_owned(),
        });
    }
    html.join(" ")
}
