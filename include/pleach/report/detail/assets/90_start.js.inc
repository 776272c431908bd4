R"js(
const run = JSON.parse(document.getElementById("data").textContent);
if (run.campaign) campaignSections(run.campaign);
if (run.dispatch) dispatchSections(run.dispatch);
if (run.pipeline) pipelineSections(run.pipeline);
if (run.study) studySections(run.study);

let dark = matchMedia("(prefers-color-scheme: dark)").matches;
fill(document.getElementById("theme"), {click: () => {
  dark = !dark;
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
}}, []).hidden = false;
)js"
