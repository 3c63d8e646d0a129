// Fill each slide with as many of the lesson's pieces as fit, and hand the slides to reveal.js.

const WIDTH = 1280;
const HEIGHT = 720;
const ROOM = 630; // of that height, within the margins
const SMALLEST_ZOOM = 0.3;

function heightOf(content) {
  return content.parentElement.offsetHeight;
}

// A piece that is too large even alone is shrunk, and so is a slide whose reply or readout grows.
function shrinkToFit(content) {
  const overflows = () =>
    heightOf(content) > ROOM ||
    [...content.querySelectorAll("pre, .table-wrapper, .displayed > div")].some(
      (part) => part.scrollWidth > part.clientWidth + 1,
    );
  for (let zoom = Number(content.style.zoom || 1); overflows() && zoom > SMALLEST_ZOOM; ) {
    zoom -= 0.03;
    content.style.zoom = zoom;
  }
}

function newSlide(parent, topic) {
  const slide = parent.appendChild(document.createElement("section"));
  slide.dataset.topic = topic;
  slide.innerHTML = '<div class="room"><div class="content"></div></div>';
  return slide.querySelector(".content");
}

function fillSlides(pieces) {
  let content;
  let topic = "";
  for (const piece of [...pieces.children]) {
    const heading = piece.querySelector("h2");
    if (heading) topic = heading.textContent;
    const isNew = !content || piece.classList.contains("opens");
    if (!isNew) content.append(piece);
    if (isNew || heightOf(content) > ROOM) {
      content = newSlide(pieces, heading ? "" : topic);
      content.append(piece);
    }
  }
}

document.addEventListener("DOMContentLoaded", async () => {
  try {
    document.documentElement.dataset.theme = localStorage.getItem("theme"); // the pages' choice
  } catch {
    // The system's theme will do.
  }
  await document.fonts.load("1em 'STIX Two Math'").catch(() => {});
  const pieces = document.querySelector(".pieces");
  fillSlides(pieces);
  for (const content of pieces.querySelectorAll(".content")) {
    shrinkToFit(content);
    new MutationObserver(() => shrinkToFit(content)).observe(content, { childList: true, subtree: true });
  }
  document.querySelector(".slides").append(...pieces.children);
  pieces.remove();

  // A slider keeps the arrow keys. A presenter's remote sends these two, which must turn the slide.
  document.addEventListener("keydown", (event) => {
    if (!["PageDown", "PageUp"].includes(event.key)) return;
    event.preventDefault();
    document.activeElement.blur();
  }, { capture: true });
  for (const controls of document.querySelectorAll(".settings")) controls.dataset.preventSwipe = "";
  Reveal.initialize({
    width: WIDTH,
    height: HEIGHT,
    margin: 0,
    center: false,
    hash: true,
    slideNumber: "c/t",
    transition: "none",
    scrollActivationWidth: null,
  });
});
