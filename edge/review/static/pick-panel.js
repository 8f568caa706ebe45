// The picks of the photo's plant. What is typed goes into the sheet as it is, for its reader to judge.

import { button, byId, fill, make, note, row, warning, whole } from "./dom.js";

const EXAMPLES = { weight: "5.2 kg or 11 lb", berry_weight: "1.8 g" };

export function showPicks(photo, results, page) {
  const { bush } = photo;
  const shown = [photo.id, bush?.pickForm, bush?.picked, bush?.seen, results.optionBeforePicks, results.hasUnusedPicks];
  fill(byId("picks"), shown, () => {
    if (!bush) return [];
    const { labels, pickings } = bush.pickForm;
    const form = (cells, picking) => pickForm(photo, labels, cells, picking, page);
    const another = button("Add a later picking", () => another.replaceWith(form({}, pickings.length)), {
      className: "link",
    });
    return [
      make("h2", {}, "Picked"),
      bush.picked === null
        ? note(`Strip the ${results.plant}, unripe fruit included. Give one total, or the ripe and the unripe.`)
        : note(`${whole(bush.picked)} berries were picked, and ${whole(bush.seen)} show.`),
      pickings.length ? [pickings.map(form), make("p", {}, another)] : form({}, 0),
      results.hasUnusedPicks && unusedPicks(results, page),
    ];
  });
}

function pickForm(photo, labels, cells, picking, page) {
  const inputs = Object.keys(labels).map((name) =>
    make("input", {
      name,
      value: cells[name] ?? "",
      autocomplete: "off",
      maxLength: 200,
      inputMode: name.includes("weight") ? "text" : "decimal",
      placeholder: labels[name].includes("(") ? "" : (EXAMPLES[name] ?? ""),
    }),
  );
  const wasConfirmed = /^(yes|y|true|1|x)$/i.test(cells.confirmed ?? "");
  const confirmed = make("input", { type: "checkbox", checked: wasConfirmed });
  const save = (typed) => page.server.edit("pick", { photo: photo.id, picking, cells: typed });
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(inputs.map((input) => [input.name, input.value]));
    if (confirmed.checked !== wasConfirmed) typed.confirmed = confirmed.checked ? "yes" : "";
    save(typed);
  };
  const remove = () => save(Object.fromEntries(inputs.map((input) => [input.name, ""])));
  return make(
    "form",
    { onsubmit },
    make("div", { className: "fields" }, inputs.map((input) => make("label", {}, labels[input.name], input))),
    make("label", {}, confirmed, "Use it even if it is far out of line"),
    row(
      make("button", { className: "main" }, "Save the pick"),
      Object.keys(cells).length > 0 && button("Remove the pick", remove),
    ),
  );
}

function unusedPicks({ pickSheet, optionBeforePicks, command }, page) {
  const updates = optionBeforePicks === "--calibration";
  return [
    warning(`The picks are saved in ${pickSheet}, but not used: these results were made with ${optionBeforePicks}.`),
    row(button(updates ? "Add the picks to the calibration" : "Use the picks instead", () => page.server.edit("use-picks"))),
    note(`From then on, run ${command} ${updates ? `with --picked ${pickSheet} too` : `without ${optionBeforePicks}`}.`),
  ];
}
