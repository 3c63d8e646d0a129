// Letter questions, and the boxes in which a reader commits to a prediction or an answer.

function answerOption(button) {
  const option = button.closest("li");
  const reply = document.createElement("p");
  reply.className = `reply ${button.dataset.status}`;
  reply.setAttribute("role", "status");
  option.append(reply);
  option.addEventListener("click", () => {
    for (const other of option.parentElement.querySelectorAll(".reply")) other.replaceChildren();
    // The reply is the lesson's own, and was escaped when the page was built.
    reply.innerHTML = (button.dataset.status === "right" ? "✓ " : "✗ ") + button.dataset.reply;
  });
}

function keepAnswer(form) {
  const key = `fairlearnkit ${form.dataset.key}`;
  const [box, button, status] = form.querySelectorAll("textarea, button, [role=status]");

  function show(isCommitted) {
    box.readOnly = isCommitted;
    button.textContent = isCommitted ? "Change it" : "Commit";
    status.textContent = isCommitted ? "Committed, and kept in this browser." : "";
  }

  function save() {
    try {
      localStorage.setItem(key, JSON.stringify({ text: box.value, isCommitted: box.readOnly }));
    } catch {
      status.textContent = "This browser keeps nothing, so your words will go with the page.";
    }
  }

  box.addEventListener("input", save); // a draft outlives a reload too
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    show(!box.readOnly);
    save();
  });
  try {
    const { text, isCommitted } = JSON.parse(localStorage.getItem(key));
    box.value = text;
    show(isCommitted);
  } catch {
    // Nothing has been kept.
  }
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".option").forEach(answerOption);
  document.querySelectorAll("form.answer").forEach(keepAnswer);
});
