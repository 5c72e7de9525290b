/// <reference path="common.js" />
// The box under a Markdown panel.

if (inputId) {
  const reply = make("textarea", { id: "reply" });
  main.append(sendCard("Send", [make("label", {}, "Your reply", reply)], {
    compose: () => ({ text: reply.value, label: "reply" }),
    save: () => ({ text: reply.value }),
    restore: draft => { reply.value = draft.text ?? ""; },
  }));
}
