use std::os::unix::fs::MetadataExt;

use super::browser::Browser;
use super::*;

fn open(recordings: &Path) -> (Browser, tempfile::TempDir) {
    let folder = scratch();
    let (page, sources) = (folder.path().join("page.html"), repository().join(PROGRAMS));
    let mut explain = lanner();
    explain.arg("explain").arg(recordings).arg("--source-path").arg(sources).arg("-o").arg(&page);
    run(&mut explain).assert_success().assert_silent();
    assert_eq!(page.metadata().unwrap().mode() & 0o777, 0o600);
    let mut browser = Browser::start();
    browser.open(&page);
    (browser, folder)
}

/// Opens the method's first or last compilation, on its decisions.
fn choose(browser: &mut Browser, method: &str, end: &str) {
    browser.ask(&format!(
        "type('#filter', '{method}');
         const order = (row) => +row.firstChild.textContent;
         await follow(all('#methods a').sort((a, b) => order(a) - order(b)).{end}());
         if (!one('#decisions')) await follow(one('.tabs a'));"
    ));
}

#[test]
fn the_page_shows_decisions_and_links_the_code() {
    let (browser, _folder) = &mut open(recordings());
    assert_eq!(browser.ask("return all('#methods a').length"), files_below(recordings()).len().to_string());

    choose(browser, "caller", "pop");
    assert_has(&browser.ask("return texts('header')"), "the code shown is the code that the VM was given");
    let tree = browser.ask("return texts('#inlining tr')");
    assert_has(&tree, "Explained.smallinlinedExplained.caller:18");
    assert_has(&tree, "Explained.excludednot inlined: an annotation or option forbids it");

    choose(browser, "ordered", "pop");
    let loops = browser.ask("return texts('#loops tr')");
    assert!(loops.lines().any(|it| it.starts_with("not vectorized") && it.ends_with("ordered:13")), "{loops}");
    assert_has(&loops, "floating-point");

    // LLVM's vectorizer never runs on this method, and so makes no remark.
    choose(browser, "calling", "pop");
    let loops = browser.ask("return texts('#loops tr')");
    assert!(loops.starts_with("not vectorizedit calls Explained.excluded") && loops.ends_with("calling:42"), "{loops}");

    choose(browser, "surprised", "shift");
    let deoptimizations = browser.ask("return texts('#deoptimizations tr')");
    assert_has(&deoptimizations, "never saw is not takenfailed in this code, which was discardedExplained.surprised:3");
    assert_has(&browser.ask("return texts('#speculations tr')"), "never saw is not taken");
    choose(browser, "surprised", "pop");
    assert_has(&browser.ask("return texts('#deoptimizations tr')"), "failed in earlier code");

    choose(browser, "total", "pop");
    assert_has(&browser.ask("return texts('#loops tr')"), "vectorized loop (vectorization width");
    browser
        .ask("await follow(one('#loops a')); all('.source .line').find((it) => /12345/.test(it.textContent)).click()");
    assert_eq!(browser.ask("return texts('#place')"), "Explained.total:6");
    let mut lit_in = |title: &str| {
        browser.ask(&format!(
            "const menu = all('.pane select')[1];
             menu.selectedIndex = [...menu.options].findIndex((it) => it.text.startsWith('{title}'));
             menu.dispatchEvent(new Event('change'));
             return texts('.pane:nth-child(2) .lit');"
        ))
    };
    assert_has(&lit_in("Bytecode"), "sipush 12345");
    assert_has(&lit_in("Assembly"), "pmulld");
    assert_has(&lit_in("LLVM IR"), "mul <");
    assert_has(&lit_in("IR after inline"), "12345");
    let lit = lit_in("IR as parsed");
    assert!(lit.contains("12345") && !lit.contains("return"), "{lit}");

    let printed = replay(&recording("total"), &["--emit", "ir", "--stage", "parsed"]).stdout;
    assert_eq!(browser.ask("return texts('.ir .line')") + "\n", printed.split_once('\n').unwrap().1);
    let blocks = browser.ask("return all('.ir .head').length");
    assert_eq!(browser.ask("one('.graph').click(); return all('svg .block').length"), blocks);
    assert_has(&browser.ask("await follow(all('.tabs a')[2]); return texts('svg .lit')"), "12345");
    assert_eq!(browser.ask("return all('svg path.back').length > 0"), "true");
    let overlaps = "const boxes = all('svg rect').map((it) => it.getBoundingClientRect());
        const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return boxes.some((a) => !(a.width > 0) || boxes.some((b) => meet(a, b)));";
    assert_eq!(browser.ask(overlaps), "false");
}

#[test]
fn names_are_shown_as_text() {
    const NAME: &str = "<script>top.injected=1</script><img src=x onerror=top.injected=1><!--";
    let folder = scratch();
    edited("caller", folder.path().join("<script>.lanner"), |json| {
        let symbols = &mut json["transcript"]["symbols"];
        symbols["methods"].as_array_mut().unwrap().iter_mut().for_each(|it| it["name"] = NAME.into());
        json["ending"]["decline"] = NAME.into();
    });
    let (browser, _page) = &mut open(folder.path());
    for part in ["#methods", "h2", "header .bad", "#inlining"] {
        assert_has(&browser.ask(&format!("return texts('{part}')")), "<script>");
    }
    browser.ask("await follow(all('.tabs a')[1])");
    assert_has(&browser.ask("return texts('h2')"), NAME);
    for part in [".source", ".ir", ".assembly"] {
        assert_has(&browser.ask(&format!("return texts('{part}')")), NAME);
    }
    assert_has(&browser.ask("one('.graph').click(); return texts('svg')"), NAME);
    assert_eq!(browser.ask("return [top.injected, all('img, main script, nav script').length]"), ",0");
}

#[test]
fn the_page_stays_usable_with_2000_methods() {
    let (folder, mut json) = (scratch(), json_of(&recording("tiny")));
    for number in 1..=2000 {
        json["transcript"]["symbols"]["methods"][0]["name"] = format!("copy{number}x").into();
        json["ending"]["compile_cpu_ms"] = (number % 1500).into();
        fs::write(folder.path().join(format!("1-{number}-copy.lanner")), json.to_string()).unwrap();
    }
    let (browser, page) = &mut open(folder.path());
    // Each pass adds a few bytes to every method.
    let bytes = page.path().join("page.html").metadata().unwrap().len();
    assert!(bytes < 2000 * 2200, "the page has {bytes} bytes");
    assert_eq!(browser.ask("return all('#methods a').length"), "2000");
    // The costliest is open, and no other method's details are in the document.
    assert_has(&browser.ask("return texts('h2')"), "copy1499x");
    assert_eq!(browser.ask("return all('body *:not(script)').length < 2000 * 10"), "true");
    assert_has(&browser.ask("one('[data-sort=order]').click(); return texts('#methods a:last-child')"), "copy2000x");
    choose(browser, "copy1777x", "pop");
    assert_has(&browser.ask("return texts('#totals')"), "1 of 2,000 compilations");
    assert_has(&browser.ask("await follow(all('.tabs a')[1]); return texts('.assembly')"), "ret");
    assert_has(&browser.ask("return texts('h2')"), "copy1777x");
}
