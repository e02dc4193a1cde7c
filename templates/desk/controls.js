// Buttons, messages and saved files. Whatever the supervisor does is done once.

const $ = (id) => document.getElementById(id);
let working = false;

function say(where, text, tone = "good") {
  $(where).replaceChildren(text ? el("p", { className: `box ${tone}` }, text) : "");
}

function explained(problem) {
  if (problem instanceof Refusal) return problem.message;
  if (problem.name === "NotSupportedError") return "This browser cannot sign with Ed25519. Use a current Firefox, Chrome, Edge or Safari.";
  return "It is damaged, or not as evalplan writes it.";
}

// Runs an action, and shows in `where` what it returns or why it failed. No other starts meanwhile.
function on(id, event, where, action) {
  $(id).addEventListener(event, async (happened) => {
    happened.preventDefault();
    if (working) return;
    working = true;
    say(where, "");
    try {
      say(where, await action());
    } catch (problem) {
      say(where, explained(problem), "alert");
    }
    working = false;
    $(where).firstElementChild?.scrollIntoView({ block: "nearest" });
  });
}

// The second half of a double click, or a key that is held down, presses no button. The first may
// have changed the screen, so that another button now lies there.
function ignoreRepeat(event) {
  const repeats = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (!repeats || !event.target.closest("button, input[type=password]")) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  return name;
}
