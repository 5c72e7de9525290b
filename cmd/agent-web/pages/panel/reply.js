/// <reference path="common.js" />
// The box under a Markdown panel.

if (inputId) {
  const reply = make("textarea", { id: "reply" });
  main.append(sendCard("Send", [make("label", {}, "Your reply", reply)],
    () => ({ text: reply.value, label: "reply" })));
}
