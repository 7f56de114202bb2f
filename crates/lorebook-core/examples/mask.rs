//! Masks each JSON string on standard input, one a line. `bench/masking.py` measures the masker through this.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for line in std::io::stdin().lines() {
        let text: String = serde_json::from_str(&line?)?;
        println!("{}", serde_json::json!(lorebook_core::secrets::mask(&text).0));
    }
    Ok(())
}
