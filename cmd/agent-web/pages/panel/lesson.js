/// <reference path="common.js" />
/// <reference path="graph.js" />
// Draws a lesson, which lesson.c has brought into shape, and composes its answers.

/** @typedef {Record<string, string | undefined>} Texts */
/** @typedef {{id?: string, type?: string, prompt?: string, hint?: string, options: Texts[]}} Question */
/**
 * @type {{id: string, title: string, subtitle?: string, summary?: string, stage: string,
 *   objectives: Texts[], concepts: Texts[], structure: {nodes: LessonNode[], edges: LessonEdge[]},
 *   examples: Texts[], questions: Question[], next: Texts[]}}
 */
const lesson = JSON.parse(document.getElementById("lesson")?.textContent ?? "");

/** @param {string} heading @param {unknown[]} items @param {() => Node[]} body */
const section = (heading, items, body) => make("section", {}, make("h2", {}, heading),
  ...items.length ? body() : [make("p", { className: "missing" }, "None in this lesson.")]);

/** @param {string} heading @param {Texts[]} items @param {(item: Texts) => Node[]} contents */
const cards = (heading, items, contents) => section(heading, items, () => [
  make("div", { className: "cards" }, ...items.map(item => make("div", { className: "card" }, ...contents(item))))]);

/** @param {Texts} example */
function exampleCard({ title, type, body }) {
  const badge = type && make("span", { className: "badge" }, type === "nonexample" ? "not an example" : type);
  if (badge && (type === "worked" || type === "nonexample")) badge.classList.add(type);
  return [make("h3", {}, title, badge), make("pre", {}, body)];
}

function structure() {
  const { nodes, edges } = lesson.structure;
  /** @param {string | undefined} id */
  const name = id => nodes.find(node => node.id === id)?.label ?? id ?? "?";
  return section("Structure", [...nodes, ...edges], () => [graph(nodes, edges),
    make("ul", { className: "edges" }, ...edges.map(({ from, to, label }) =>
      make("li", {}, `${name(from)} → ${name(to)}`, label && `: ${label}`)))]);
}

const questions = lesson.questions.map(({ id, type: given, prompt = "", hint, options }, index) => {
  const written = given === "short" || given === "explain" || !options.length;
  const type = written ? given ?? "short" : "choice";
  const radios = type !== "choice" ? [] : options.map(option =>
    make("input", { type: "radio", name: `q${index}`, value: option.id ?? option.label }));
  const box = make("textarea", {});
  box.setAttribute("aria-label", prompt);
  const controls = radios.map((radio, at) => make("label", {}, radio, options[at].label ?? options[at].id));
  return {
    id: id ?? `q${index + 1}`, type, prompt,
    answer: () => radios.find(radio => radio.checked)?.value ?? box.value.trim(),
    entered: () => radios.find(radio => radio.checked)?.value ?? box.value,
    /** @param {string} value */
    enter: value => {
      for (const radio of radios) radio.checked = radio.value === value;
      box.value = radios.length ? "" : value;
    },
    card: make("div", { className: "card question" }, make("fieldset", {},
      make("legend", {}, `${index + 1}. ${prompt}`), ...controls.length ? controls : [box],
      hint && make("details", {}, make("summary", {}, "Hint"), hint))),
  };
});

/** @param {string} confidence @param {string} doubts */
function composeAnswers(confidence, doubts) {
  /** @param {string} text */
  const line = text => text.trim().replace(/\s*\n\s*/g, " ");
  const text = [
    `# ${line(lesson.title)}`,
    `- lesson_id: ${line(lesson.id)}\n- stage: ${line(lesson.stage)}\n- confidence: ${confidence}/5`,
    "## Answers",
    ...questions.flatMap(({ id, type, prompt, answer }) =>
      [`### ${line(id)}`, `- type: ${line(type)}\n- prompt: ${line(prompt)}`, answer() || "(unanswered)"]),
    "## Confusion",
    doubts || "(none)",
  ].join("\n\n");
  return { text, label: "learn answers", meta: { mode: "learn", lesson_id: lesson.id, stage: lesson.stage } };
}

function answersCard() {
  const shownValue = make("output", {}, "3");
  const confidence = make("input", { id: "confidence", type: "range", min: "1", max: "5", value: "3" });
  confidence.oninput = () => { shownValue.value = confidence.value; };
  const doubts = make("textarea", { id: "doubts" });
  return sendCard("Send answers", [
    make("label", { htmlFor: "confidence" }, make("span", {}, "How sure are you? ", shownValue, " of 5"), confidence),
    make("label", {}, "What is still unclear?", doubts),
  ], {
    compose: () => composeAnswers(confidence.value, doubts.value.trim()),
    save: () => ({
      answers: questions.map(({ prompt, entered }) => [prompt, entered()]),
      confidence: confidence.value, text: doubts.value,
    }),
    restore: draft => {
      /** @type {[string, string][]} */
      const answers = [...draft.answers ?? []];
      for (const { prompt, enter } of questions) {
        const at = answers.findIndex(([asked]) => asked === prompt);
        enter(at < 0 ? "" : answers.splice(at, 1)[0][1]);
      }
      shownValue.value = confidence.value = draft.confidence ?? "3";
      // An answer to a question that has since been changed is kept as a remark.
      doubts.value = [draft.text, ...answers.filter(([, answer]) => answer).map(pair => pair.join("\n"))]
        .filter(Boolean).join("\n\n");
    },
  });
}

main.append(
  make("header", {}, make("span", { className: "badge" }, lesson.stage), make("h1", {}, lesson.title),
    lesson.subtitle && make("p", { className: "subtitle" }, lesson.subtitle),
    lesson.summary && make("p", {}, lesson.summary)),
  section("Objectives", lesson.objectives, () =>
    [make("ul", {}, ...lesson.objectives.map(({ text }) => make("li", {}, text)))]),
  cards("Concepts", lesson.concepts, ({ term, definition, note }) =>
    [make("h3", {}, term), make("p", {}, definition), make("p", { className: "dim" }, note)]),
  structure(),
  cards("Examples", lesson.examples, exampleCard),
  section("Questions", questions, () => questions.map(({ card }) => card)),
  inputId && answersCard(),
  cards("Next", lesson.next, ({ id, label, description }) =>
    [make("h3", {}, label ?? id), make("p", {}, description)]));
