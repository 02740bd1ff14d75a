// Runs the WebAuthn ceremony that a button's `data-do` names.

const element = (id) => document.getElementById(id);

async function post(path, body = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ csrf: document.body.dataset.csrf, ...body }),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function assertion(path) {
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(await post(path));
  return navigator.credentials.get({ publicKey });
}

async function decide(verdict) {
  const { status, outcome } = await post(location.pathname, verdict);
  const headings = { done: "Approved", failed: "Approved, but it failed", denied: "Denied" };
  element("question").hidden = true;
  element("outcome").textContent = status === "denied" ? "Nothing was done." : outcome;
  element("heading").textContent = headings[status];
  element("heading").focus();
}

const ceremonies = {
  async signIn({ next }) {
    const credential = await assertion("/account/sign-in/challenge");
    await post("/account/sign-in/passkey", { credential });
    location.replace(next);
  },
  async add() {
    const options = await post("/account/passkeys/challenge");
    const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(options);
    await post("/account/passkeys", { credential: await navigator.credentials.create({ publicKey }) });
    location.reload();
  },
  async approve() {
    await decide({ decision: "approve", assertion: await assertion(`${location.pathname}/challenge`) });
  },
  deny: () => decide({ decision: "deny" }),
};

const explanations = {
  NotAllowedError: "The passkey was not used. Try again.",
  InvalidStateError: "This device already has a passkey for your account.",
};

for (const button of document.querySelectorAll("[data-do]")) {
  button.addEventListener("click", async () => {
    button.disabled = true;
    element("problem").textContent = "";
    try {
      await ceremonies[button.dataset.do](button.dataset);
    } catch (error) {
      element("problem").textContent = explanations[error.name] ?? error.message;
    } finally {
      button.disabled = false;
    }
  });
}
