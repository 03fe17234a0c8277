//! Expands the templates in `ll/`, which are LLVM IR with placeholders and macros.
//!
//! ```text
//! macro increment(type, step)
//!   %next = add ${type} %old, ${step}
//! end
//!
//! expand increment(type=i64, step=${object_alignment})
//! ```
//!
//! - `${name}` is a parameter of the macro around it, a named constant, or a field of the [`Config`]. `${a + b}` is
//!   the sum of two fields.
//! - `expand` stands for a macro's lines. It may leave out an argument that the macro around it has a parameter of
//!   the same name for, and that parameter is then passed on.
//! - `$0` and `$$` belong to inline assembly, and stay.
//! - Comments and empty lines are dropped, so that LLVM need not read them for each compilation.
//!
//! A name that is unknown, and a parameter that gets no value, are errors.

use std::fmt::Write;

use hashbrown::HashMap;

use crate::config::Config;

#[derive(Clone, Copy)]
pub struct Template {
    pub file: &'static str,
    pub text: &'static str,
}

#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {problem}")]
pub struct TemplateError {
    file: &'static str,
    line: usize,
    problem: String,
}

type Result<T> = std::result::Result<T, TemplateError>;

/// A name, and the text that it stands for.
pub struct Binding {
    pub name: &'static str,
    pub value: String,
}

#[derive(Clone, Copy)]
struct Line {
    file: &'static str,
    number: usize,
    text: &'static str,
}

impl Line {
    fn error(self, problem: impl Into<String>) -> TemplateError {
        TemplateError { file: self.file, line: self.number, problem: problem.into() }
    }

    /// Splits `name(first, second)`, which is a part of this line, into the name and the items.
    fn split_call(self, call: &'static str) -> Result<(&'static str, impl Iterator<Item = &'static str>)> {
        let parts = call.strip_suffix(')').and_then(|call| call.split_once('('));
        let (name, items) = parts.ok_or_else(|| self.error("a macro's name needs a list in parentheses"))?;
        Ok((name, items.split_terminator(',').map(str::trim_ascii)))
    }
}

enum Statement {
    Text(Line),
    /// The macro's name and the arguments' values may hold placeholders.
    Expand {
        line: Line,
        name: &'static str,
        arguments: Vec<Argument>,
    },
}

struct Argument {
    parameter: &'static str,
    value: &'static str,
}

impl Statement {
    fn parse(line: Line) -> Result<Statement> {
        let Some(call) = line.text.strip_prefix("expand ") else { return Ok(Statement::Text(line)) };
        let (name, items) = line.split_call(call)?;
        let mut arguments = Vec::new();
        for item in items {
            let (parameter, value) =
                item.split_once('=').ok_or_else(|| line.error(format!("the argument `{item}` has no name")))?;
            arguments.push(Argument { parameter, value });
        }
        Ok(Statement::Expand { line, name, arguments })
    }
}

struct Macro {
    parameters: Vec<&'static str>,
    body: Vec<Statement>,
}

/// Joins the templates into one text. A macro of one template can be expanded in all of them.
pub fn expand(templates: &[Template], constants: &[Binding], config: &Config) -> Result<String> {
    let mut expander = Expander { macros: HashMap::new(), constants, config };
    let mut top_level = Vec::new();
    for &template in templates {
        let mut lines = significant_lines(template);
        while let Some(line) = lines.next() {
            match line.text.strip_prefix("macro ") {
                Some(signature) => expander.define(line, signature, &mut lines)?,
                None => top_level.push(Statement::parse(line)?),
            }
        }
    }
    let mut output = String::new();
    expander.emit(&top_level, &[], &mut output)?;
    Ok(output)
}

fn significant_lines(Template { file, text }: Template) -> impl Iterator<Item = Line> {
    let lines = text.lines().zip(1..).map(move |(text, number)| Line { file, number, text: text.trim_ascii() });
    lines.filter(|line| !line.text.is_empty() && !line.text.starts_with(';'))
}

struct Expander<'a> {
    macros: HashMap<&'static str, Macro>,
    constants: &'a [Binding],
    config: &'a Config,
}

impl Expander<'_> {
    /// Takes the macro's body and its `end` from `rest`.
    fn define(&mut self, head: Line, signature: &'static str, rest: &mut impl Iterator<Item = Line>) -> Result<()> {
        let (name, parameters) = head.split_call(signature)?;
        let mut body = Vec::new();
        loop {
            let line = rest.next().ok_or_else(|| head.error(format!("the macro `{name}` has no end")))?;
            if line.text == "end" {
                break;
            }
            body.push(Statement::parse(line)?);
        }
        if self.macros.insert(name, Macro { parameters: parameters.collect(), body }).is_some() {
            return Err(head.error(format!("the macro `{name}` is defined twice")));
        }
        Ok(())
    }

    /// `scope` holds the parameters of the macro that the statements belong to.
    fn emit(&self, statements: &[Statement], scope: &[Binding], output: &mut String) -> Result<()> {
        for statement in statements {
            match statement {
                Statement::Text(line) => {
                    self.fill(*line, line.text, scope, output)?;
                    output.push('\n');
                }
                Statement::Expand { line, name, arguments } => {
                    let name = self.filled(*line, name, scope)?;
                    let called =
                        self.macros.get(&*name).ok_or_else(|| line.error(format!("there is no macro `{name}`")))?;
                    self.emit(&called.body, &self.bind(*line, called, arguments, scope)?, output)?;
                }
            }
        }
        Ok(())
    }

    fn bind(&self, line: Line, called: &Macro, arguments: &[Argument], scope: &[Binding]) -> Result<Vec<Binding>> {
        if let Some(stray) = arguments.iter().find(|argument| !called.parameters.contains(&argument.parameter)) {
            return Err(line.error(format!("the macro has no parameter `{}`", stray.parameter)));
        }
        let mut bindings = Vec::with_capacity(called.parameters.len());
        for &name in &called.parameters {
            let value = if let Some(given) = arguments.iter().find(|argument| argument.parameter == name) {
                self.filled(line, given.value, scope)?
            } else if let Some(passed_on) = scope.iter().find(|binding| binding.name == name) {
                passed_on.value.clone()
            } else {
                return Err(line.error(format!("the parameter `{name}` gets no value")));
            };
            bindings.push(Binding { name, value });
        }
        Ok(bindings)
    }

    fn filled(&self, line: Line, text: &str, scope: &[Binding]) -> Result<String> {
        let mut output = String::new();
        self.fill(line, text, scope, &mut output)?;
        Ok(output)
    }

    /// Appends `text`, which is a part of `line`, with its placeholders replaced.
    fn fill(&self, line: Line, mut text: &str, scope: &[Binding], output: &mut String) -> Result<()> {
        while let Some((before, rest)) = text.split_once('$') {
            if let Some(first) = rest.chars().next().filter(|&first| first == '$' || first.is_ascii_digit()) {
                output.extend([before, "$", &rest[..first.len_utf8()]]);
                text = &rest[first.len_utf8()..];
                continue;
            }
            let placeholder = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let (name, after) = placeholder.ok_or_else(|| line.error("a `$` must start a placeholder in braces"))?;
            output.push_str(before);
            match scope.iter().chain(self.constants).find(|binding| binding.name == name) {
                Some(binding) => output.push_str(&binding.value),
                None => write!(output, "{}", self.sum_of_fields(line, name)?).expect("a string takes any text"),
            }
            text = after;
        }
        output.push_str(text);
        Ok(())
    }

    fn sum_of_fields(&self, line: Line, sum: &str) -> Result<i64> {
        let value = |field| self.config.named(field).ok_or_else(|| line.error(format!("`{field}` is unknown")));
        sum.split(" + ").map(value).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &'static str) -> Result<String> {
        let config = Config { tlab: 400, tlab_top: 8, ..Config::default() };
        expand(&[Template { file: "test.ll", text }], &[Binding { name: "word", value: "i64".into() }], &config)
    }

    #[test]
    fn placeholders_name_constants_and_sums_of_fields() {
        assert_eq!(expanded("; Dropped.\n\n  {${word}} ${tlab + tlab_top}").unwrap(), "{i64} 408\n");
    }

    #[test]
    fn a_missing_argument_is_passed_on_from_the_macro_around() {
        let text = "macro inner(a, b)\n${a} ${b}\nend\n\
                    macro outer(a, b, callee)\nexpand ${callee}(b=${b}${b})\n${b}\nend\n\
                    expand outer(a=1, b=${tlab_top}, callee=inner)";
        assert_eq!(expanded(text).unwrap(), "1 88\n8\n");
    }

    #[test]
    fn each_mistake_is_an_error_with_its_line() {
        for (text, error) in [
            ("\n${tlab + typo}", "test.ll:2: `typo` is unknown"),
            ("${word", "test.ll:1: a `$` must start a placeholder in braces"),
            ("expand m()", "test.ll:1: there is no macro `m`"),
            ("expand m", "test.ll:1: a macro's name needs a list in parentheses"),
            ("macro m(a)\nend\nexpand m()", "test.ll:3: the parameter `a` gets no value"),
            ("macro m(a)\nend\nexpand m(1)", "test.ll:3: the argument `1` has no name"),
            ("macro m()\nend\nexpand m(a=1)", "test.ll:3: the macro has no parameter `a`"),
            ("macro m()\n${a}\nend\nmacro n(a)\nexpand m()\nend\nexpand n(a=1)", "test.ll:2: `a` is unknown"),
            ("macro m()", "test.ll:1: the macro `m` has no end"),
            ("macro m()\nend\nmacro m()\nend", "test.ll:3: the macro `m` is defined twice"),
        ] {
            assert_eq!(expanded(text).unwrap_err().to_string(), error);
        }
    }
}
