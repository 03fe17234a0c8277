//! The status of one JVM: what was gained, a row for each method, and their totals.

use std::fmt::Write;

use console::Alignment::{Left, Right};
use lanner_above_c2::{State, Takeover};
use lanner_explain::JavaName;
use lanner_session::{OTHER_STATES, RUNNING_STATES, Stats};

use super::table::{Row, Screen, lay_out};

/// A terminal that is too low even for these has to scroll.
const MIN_ROWS: usize = 5;
/// The table's heading, the blank lines around it, and the shell's prompts.
const SPARE_LINES: usize = 5;

struct Method<'a> {
    takeover: &'a Takeover,
    /// Its share of the time as it is printed, in tenths of a percent.
    permille: u64,
}

pub fn describe(stats: &Stats, screen: Screen) -> String {
    let mut text = stats.headline() + "\n";
    if stats.has_running_code() {
        _ = writeln!(text, "{}", stats.activity_sentence());
    }
    let Stats { compiled, declined, deoptimized, .. } = stats;
    let seconds = stats.compile_cpu_ms as f64 / 1000.0;
    _ = writeln!(text, "{compiled} compiled, {declined} declined, {deoptimized} deoptimized, in {seconds:.1} s of CPU");
    let misses: Vec<_> =
        stats.cache_misses.iter().map(|(cause, count)| format!(", {count} missed for {cause}")).collect();
    _ = writeln!(text, "The cache is {}: {} hits{}", stats.cache, stats.cache_hits, misses.concat());

    let methods = methods(stats);
    if methods.is_empty() {
        return text;
    }
    let totals = total("in Lanner's code", &RUNNING_STATES, &methods) + &total("left to C2", &OTHER_STATES, &methods);
    let lines_of = |line: &str| line.len().div_ceil(screen.columns.unwrap_or(usize::MAX).max(1));
    let other_lines = text.lines().chain(totals.lines()).map(lines_of).sum::<usize>() + SPARE_LINES;
    let max_rows = screen.lines.map_or(usize::MAX, |lines| lines.saturating_sub(other_lines).max(MIN_ROWS));
    format!("{text}\n{}\n{totals}", table(&methods, max_rows, screen))
}

fn methods(stats: &Stats) -> Vec<Method<'_>> {
    let mut methods = Vec::new();
    // Each group is rounded by itself, so that its total is right.
    for states in [&RUNNING_STATES[..], &OTHER_STATES] {
        let mut group = stats.latest_takeovers();
        group.retain(|takeover| states.contains(&takeover.state));
        let permilles = round_keeping_sum(&group.iter().map(|takeover| 1000.0 * takeover.share).collect::<Vec<_>>());
        methods.extend(group.into_iter().zip(permilles).map(|(takeover, permille)| Method { takeover, permille }));
    }
    methods.sort_by(|a, b| b.permille.cmp(&a.permille).then(b.takeover.share.total_cmp(&a.takeover.share)));
    methods
}

/// Rounds up the largest remainders. Hundreds of small shares, each rounded alone, would miss their sum by percents.
fn round_keeping_sum(values: &[f64]) -> Vec<u64> {
    let mut rounded: Vec<u64> = values.iter().map(|&value| value as u64).collect();
    let missing = (values.iter().sum::<f64>().round() as u64).saturating_sub(rounded.iter().sum());
    let mut by_remainder: Vec<usize> = (0..values.len()).collect();
    by_remainder.sort_by(|&a, &b| values[b].fract().total_cmp(&values[a].fract()));
    for &index in by_remainder.iter().take(missing as usize) {
        rounded[index] += 1;
    }
    rounded
}

fn percent(permille: u64) -> String {
    format!("{}.{}%", permille / 10, permille % 10)
}

fn table(methods: &[Method], max_rows: usize, screen: Screen) -> String {
    let (shown, rest) = methods.split_at(if methods.len() > max_rows { max_rows - 1 } else { methods.len() });
    let mut rows = vec![Row::heading(&["TIME", "STATE", "SPEED", "METHOD", "WHY"])];
    for &Method { takeover, permille } in shown {
        let speed = takeover.speed.map(|speed| format!("{speed:.2}x")).unwrap_or_default();
        let figures = vec![percent(permille), takeover.state.to_string(), speed];
        let name = JavaName::new(&takeover.name);
        rows.push(if screen.columns.is_some() {
            // The last reason is that for its state.
            Row { figures, name: name.short(), note: takeover.reasons.last().cloned().unwrap_or_default() }
        } else {
            Row { figures, name: name.full(), note: takeover.reasons.join("; ") }
        });
    }
    if !rest.is_empty() {
        let figures = vec![percent(rest.iter().map(|method| method.permille).sum()), String::new(), String::new()];
        rows.push(Row { figures, name: format!("{} more, which --all shows", rest.len()), note: String::new() });
    }
    // The tier may judge methods only together, and then none has a speed of its own.
    if shown.iter().all(|method| method.takeover.speed.is_none()) {
        rows.iter_mut().for_each(|row| row.figures.truncate(2));
        return lay_out(&rows, &[Right, Left], screen);
    }
    lay_out(&rows, &[Right, Left, Right], screen)
}

fn total(title: &str, states: &[State], methods: &[Method]) -> String {
    let mut counts = Vec::new();
    let (mut count, mut permille) = (0, 0);
    for &state in states {
        let in_state: Vec<_> = methods.iter().filter(|method| method.takeover.state == state).collect();
        if !in_state.is_empty() {
            counts.push(format!("{} {state}", in_state.len()));
            count += in_state.len();
            permille += in_state.iter().map(|method| method.permille).sum::<u64>();
        }
    }
    if count == 0 {
        return String::new();
    }
    let noun = if count == 1 { "method" } else { "methods" };
    format!("{:>5}  {count} {noun} {title}: {}\n", percent(permille), counts.join(", "))
}

#[cfg(test)]
pub mod tests {
    use lanner_above_c2::{Activity, Summary};

    use super::*;

    const TRACE: &str = "demo.RayTracer.trace(Ldemo/RayTracer$Ray;I)Ldemo/RayTracer$Vec;";

    fn takeover(name: &str, state: State, share: f64, speed: Option<f64>) -> Takeover {
        let reasons = vec!["it has a hot loop".into(), format!("the last trial left it {state}")];
        Takeover { name: name.into(), state, reasons, share, speed, speed_error: None, compilations: Vec::new() }
    }

    pub fn stats() -> Stats {
        let mut stats = Stats::default();
        stats.activity = Activity::Resting;
        stats.summary = Summary { speed: Some(1.29), speed_error: Some(0.02), share: Some(0.8), hindrance: None };
        stats.takeovers = vec![
            takeover(TRACE, State::Deoptimized, 0.9, None),
            takeover("demo.Scene.<init>([[D)V", State::OnTrial, 0.05, None),
            takeover("java.util.HashMap.get(Ljava/lang/Object;)Ljava/lang/Object;", State::GivenBack, 0.1, Some(0.9)),
            takeover(TRACE, State::Kept, 0.8, Some(1.4)),
        ];
        stats
    }

    #[test]
    fn each_method_has_one_row_in_order_of_time() {
        let expected = "\
1.29x C2's speed (95% interval 1.25-1.33); 80% of compiled time in Lanner's code.
Lanner is resting.
0 compiled, 0 declined, 0 deoptimized, in 0.0 s of CPU
The cache is off: 0 hits

 TIME  STATE       SPEED  METHOD                     WHY
80.0%  kept        1.40x  RayTracer.trace(Ray, int)  the last trial left it kept
10.0%  given back  0.90x  HashMap.get(Object)        the last trial left it given back
 5.0%  on trial           Scene.<init>(double[][])   the last trial left it on trial

80.0%  1 method in Lanner's code: 1 kept
15.0%  2 methods left to C2: 1 on trial, 1 given back
";
        assert_eq!(describe(&stats(), Screen { columns: Some(100), lines: Some(40) }), expected);
    }

    #[test]
    fn rows_fit_a_terminal_and_are_whole_in_a_pipe() {
        let mut stats = stats();
        let long = format!("demo.{}.run\u{1b}()V", "長い".repeat(40));
        stats.takeovers.push(takeover(&long, State::Kept, 0.0, None));
        for columns in [30, 60, 80, 132, 250] {
            let text = describe(&stats, Screen { columns: Some(columns), lines: None });
            let table = text.split("\n\n").nth(1).unwrap();
            assert_eq!(table.lines().count(), 5);
            assert!(table.lines().all(|row| console::measure_text_width(row) <= columns), "{table}");
        }
        let piped = describe(&stats, Screen::default());
        assert!(piped.contains(&format!("demo.{}.run?()  it has a hot loop; the last", "長い".repeat(40))), "{piped}");
    }

    #[test]
    fn hundreds_of_small_rows_add_up_to_their_total() {
        let mut stats = stats();
        stats.takeovers = (0..600).map(|n| takeover(&format!("A.f{n}()V"), State::Kept, 0.85 / 600.0, None)).collect();
        for (lines, rows) in [(None, 600), (Some(24), 13)] {
            let text = describe(&stats, Screen { columns: Some(80), lines });
            let table = text.split("\n\n").nth(1).unwrap().lines().skip(1);
            let tenths =
                table.map(|row| row.split('%').next().unwrap().trim().replace('.', "").parse::<u32>().unwrap());
            assert_eq!((tenths.clone().count(), tenths.sum::<u32>()), (rows, 850), "{text}");
            assert!(text.ends_with("85.0%  600 methods in Lanner's code: 600 kept\n") && !text.contains("SPEED"));
        }
    }
}
