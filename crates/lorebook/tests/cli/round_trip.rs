//! Two homes that pass an export back and forth.

use crate::sandbox::Sandbox;

struct Route {
    format: &'static str,
    path: String,
}

impl Route {
    fn each(test: impl Fn(&Route, &Sandbox, &Sandbox)) {
        for (format, name) in [("markdown", "memory"), ("jsonl", "memory.jsonl")] {
            let (a, b) = (Sandbox::new(), Sandbox::new());
            let route = Route { format, path: a.path(name).to_str().unwrap().to_owned() };
            for name in ["port", "tabs"] {
                a.remember(&format!("{name} at first"), &format!("--name {name}"));
            }
            route.pass(&a, &b);
            test(&route, &a, &b);
        }
    }

    fn export(&self, from: &Sandbox, status: i32) {
        from.json_with_status(&["export", "--format", self.format, "--output", &self.path], status);
    }

    fn pass(&self, from: &Sandbox, to: &Sandbox) {
        self.export(from, 0);
        to.json(&["import", &self.path]);
    }
}

fn contents(home: &Sandbox) -> Vec<String> {
    let mut contents = home.listed("content");
    contents.sort();
    contents
}

#[test]
fn edits_forgets_and_their_reversals_travel_both_ways() {
    Route::each(|route, a, b| {
        a.json(&["edit", "port", "--content", "port second"]);
        a.json(&["edit", "port", "--content", "port third"]);
        a.json(&["forget", "tabs"]);
        route.pass(a, b);
        route.pass(b, a);
        assert_eq!([contents(a), contents(b)], [["port third"]; 2], "{}", route.format);

        b.json(&["restore", "tabs"]);
        b.json(&["edit", "port", "--content", "port fourth"]);
        route.pass(b, a);
        assert_eq!(contents(a), ["port fourth", "tabs at first"], "{}", route.format);

        a.json(&["forget", "--erase", "tabs", "--yes"]);
        route.pass(a, b);
        assert_eq!(contents(b), ["port fourth"], "{}", route.format);
    });
}

#[test]
fn an_old_export_changes_nothing_and_two_edits_are_a_conflict() {
    Route::each(|route, a, b| {
        b.json(&["edit", "port", "--content", "port by b"]);
        b.json(&["forget", "tabs"]);
        b.json(&["import", &route.path]);
        assert_eq!(contents(b), ["port by b"]);

        a.json(&["edit", "port", "--content", "port by a"]);
        route.export(a, 0);
        let report = b.json_with_status(&["import", &route.path], 1);
        assert_eq!(report["refused"][0]["code"], "memory_version_conflict");
        assert_eq!(contents(b), ["port by b"]);
    });
}

#[test]
fn an_export_made_before_importing_undoes_nothing_in_the_folder() {
    Route::each(|route, a, b| {
        if route.format == "markdown" {
            a.json(&["edit", "port", "--content", "port second"]);
            a.json(&["forget", "tabs"]);
            route.export(a, 0);
            route.export(b, 1);
            let fresh = Sandbox::new();
            fresh.json(&["import", &route.path]);
            assert_eq!(contents(&fresh), ["port second"]);
        }
    });
}
