const $ = (selector) => document.querySelector(selector);
const form = $("form");
const box = $("#challenge input");
let ticker;

// It tells this browser from others for the device rules. It earns no trust: the cookie does.
function fingerprint() {
  const random = crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    return (localStorage.fingerprint ??= random);
  } catch {
    return ""; // Storage is turned off, and the guard skips its device rules.
  }
}

function show(tone, headline, detail = "") {
  clearInterval(ticker);
  $("#wait").hidden = true;
  Object.assign($("#notice"), { className: tone, hidden: false });
  $("#headline").textContent = headline;
  $("#detail").textContent = detail;
}

function clock(seconds) {
  const hours = Math.floor(seconds / 3600);
  const minutesAndSeconds = new Date(seconds * 1000).toISOString().slice(14, 19);
  return hours ? `${hours}:${minutesAndSeconds}` : minutesAndSeconds;
}

// The button stays on: a refused attempt costs nothing, and another name may be let through.
function countDown(seconds) {
  const end = Date.now() + seconds * 1000;
  const tick = () => {
    const left = Math.ceil((end - Date.now()) / 1000);
    if (left <= 0) return show("good", "You can try again now.");
    $("time").textContent = clock(left);
    Object.assign($("progress"), { max: seconds, value: left });
  };
  $("#wait").hidden = false;
  ticker = setInterval(tick, 250);
  tick();
}

function showAnswer(status, answer) {
  box.checked = false;
  // Once a challenge is asked for, every attempt needs one until the password is right.
  if (status !== 401) $("#challenge").hidden = !answer.challenge;

  if (status === 200) {
    form.password.value = "";
    show("good", `Welcome, ${answer.user}.`, answer.trusted ? "The guard knew this browser by its cookie." : "");
  } else if (status === 401) {
    const left = answer.remaining;
    show("warning", answer.detail, left === undefined ? "" : `${left} ${left === 1 ? "attempt" : "attempts"} left.`);
  } else if (answer.challenge) {
    show("warning", "One more step.", "There have been many failed logins. Tick the box and log in again.");
  } else {
    // The guard has a sentence for each code.
    show("bad", answer.detail);
    if (answer.retry_after) countDown(answer.retry_after);
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const headers = { "X-Device-Fingerprint": fingerprint() };
  if (box.checked) headers["X-Demo-Challenge"] = "ticked";

  $("button").disabled = true;
  try {
    const response = await fetch(form.action, { method: "POST", headers, body: new URLSearchParams(new FormData(form)) });
    showAnswer(response.status, await response.json());
  } catch {
    show("bad", "The server did not answer.", "Check that it is still running.");
  } finally {
    $("button").disabled = false;
  }
});
