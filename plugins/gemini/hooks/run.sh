# Runs the hook, or says once how to get Lorebook. Either way the turn goes on.
if command -v lorebook >/dev/null; then
  exec lorebook hook gemini --plugin
fi
cat >/dev/null
state=${XDG_STATE_HOME:-$HOME/.local/state}/lorebook
if mkdir -p "$state" 2>/dev/null && mkdir "$state/told-gemini" 2>/dev/null; then
  echo '{"systemMessage": "Lorebook remembers nothing until its command is on your PATH. In a clone of its repository, run: cargo install --locked --path crates/lorebook"}'
fi
