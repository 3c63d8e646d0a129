// An explorer's pictures were drawn ahead, one for each setting. Its controls choose among them.

class Explorer {
  constructor(figure) {
    const { axes, readouts } = JSON.parse(figure.querySelector("script").textContent);
    Object.assign(this, { figure, axes, readouts });
    this.controls = [...figure.querySelectorAll("[data-axis]")];
    this.places = axes.map((axis) => axis.start);
    this.pictures = new Map();
    this.showControls(); // a browser may have kept their values through a reload

    this.controls.forEach((control, axis) => {
      const event = axes[axis].kind === "noise" ? "click" : "input";
      control.addEventListener(event, () => this.move(axis, this.placeOf(axis)));
      // Fetch a control's pictures as the reader reaches for it, and not with the page.
      for (const reach of ["pointerenter", "focus"]) {
        control.addEventListener(reach, () => this.loadAlong(axis));
      }
    });
  }

  placeOf(axis) {
    const { kind, labels } = this.axes[axis];
    if (kind === "noise") return (this.places[axis] + 1) % labels.length;
    return Number(kind === "box" ? this.controls[axis].checked : this.controls[axis].value);
  }

  // The frames are numbered with the last axis fastest.
  frameAt(places) {
    return places.reduce((frame, place, axis) => frame * this.axes[axis].labels.length + place, 0);
  }

  isDrawn(places) {
    return typeof this.readouts[this.frameAt(places)] === "string";
  }

  // The settings that differ from the present one on this axis alone, nearest first.
  along(axis, places = this.places) {
    const distance = (other) => Math.abs(other[axis] - places[axis]);
    return this.axes[axis].labels
      .map((_, place) => places.map((own, each) => (each === axis ? place : own)))
      .filter((other) => this.isDrawn(other))
      .sort((first, second) => distance(first) - distance(second));
  }

  move(axis, place) {
    const wanted = [...this.places];
    wanted[axis] = place;
    // One end of a range pushes the other along, as far as that can go.
    const otherEnd = axis + (this.axes[axis].kind === "low" ? 1 : -1);
    this.places = this.isDrawn(wanted)
      ? wanted
      : this.along(otherEnd, wanted)[0] ?? this.along(axis, wanted)[0];
    this.showControls();
    this.showFrame();
    this.loadAlong(axis);
  }

  load(frame) {
    if (!this.pictures.has(frame)) {
      const picture = new Image();
      this.pictures.set(frame, new Promise((resolve) => {
        picture.onload = () => resolve(picture);
        picture.onerror = () => {
          this.pictures.delete(frame); // so that the next move tries again
          resolve(null);
        };
      }));
      picture.src = `${this.figure.dataset.folder}/${frame}.webp`;
    }
    return this.pictures.get(frame);
  }

  loadAlong(axis) {
    for (const places of this.along(axis)) this.load(this.frameAt(places));
  }

  showControls() {
    this.controls.forEach((control, axis) => {
      const place = this.places[axis];
      control.value = place;
      if (control.type === "checkbox") control.checked = place === 1;
      if (control.type !== "range") return;
      const label = this.axes[axis].labels[place];
      control.setAttribute("aria-valuetext", label);
      control.nextElementSibling.textContent = label;
    });
  }

  // The picture and its numbers change together, and are dimmed until they match the controls.
  async showFrame() {
    const frame = this.frameAt(this.places);
    this.figure.setAttribute("aria-busy", "true");
    const picture = await this.load(frame);
    if (frame !== this.frameAt(this.places)) return;
    const readout = this.figure.querySelector(".readout");
    if (!picture) {
      readout.textContent = "This picture did not load. Check your connection, and move again.";
      return;
    }
    for (const panel of this.figure.querySelectorAll("img")) panel.src = picture.src;
    readout.textContent = this.readouts[frame];
    this.figure.removeAttribute("aria-busy");
  }
}

document.addEventListener("DOMContentLoaded", () => {
  for (const figure of document.querySelectorAll(".explorer")) new Explorer(figure);
});
