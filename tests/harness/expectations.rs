//! Reads the directives in a case's comments.

use regex_lite::Regex;

#[derive(Clone, Default)]
pub struct Expectations {
    /// The compile must fail, and its output match all of these.
    pub errors: Vec<Regex>,
    /// The program must stop, and its output match all of these.
    pub run_errors: Vec<Regex>,
    pub may_refuse: bool,
    needs_inlining: bool,
    pub flags: Vec<String>,
    /// The only one that it is for.
    pub processor: Option<String>,
    /// Replace the default levels.
    pub levels: Vec<String>,
}

impl Expectations {
    pub fn parse(source: &str) -> Result<Self, String> {
        let pattern = |text: &str| Regex::new(text).map_err(|error| format!("bad pattern /{text}/: {error}"));
        let words = |text: &str| shlex::split(text).ok_or_else(|| format!("unbalanced quotes in: {text}"));
        let mut expectations = Self::default();
        for comment in source.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("! "))) {
            match comment.split_once(": ") {
                Some(("error", text)) => expectations.errors.push(pattern(text)?),
                Some(("run-error", text)) => expectations.run_errors.push(pattern(text)?),
                Some(("flags", text)) => expectations.flags.extend(words(text)?),
                Some(("processor", text)) => expectations.processor = Some(text.to_owned()),
                Some(("opt", text)) => expectations.levels.extend(words(text)?),
                _ if comment == "needs-inlining" => expectations.needs_inlining = true,
                _ => expectations.may_refuse |= comment == "may-refuse",
            }
        }
        Ok(expectations)
    }

    pub fn with_flags(&self, flags: &str) -> Self {
        match self.needs_inlining && flags.contains("--ad-no-inlining") {
            true => Self { errors: Vec::new(), run_errors: Vec::new(), may_refuse: true, ..self.clone() },
            false => self.clone(),
        }
    }
}
