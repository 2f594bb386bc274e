import { button, phone, relay, review, scenario } from "./world.mjs";

scenario("a terminal takes keys, comes back after a lost connection, and closes", async (page) => {
  const prints = (text) => page.locator(".xterm-rows").getByText(text).first().waitFor();
  const press = (name, key) => (phone ? button(page, name).tap() : page.keyboard.press(key));
  await button(page, "Open a terminal").click();
  await page.locator(".xterm-rows").getByText(/[$#]/).waitFor();
  await page.keyboard.type("echo $((6 * 7))-ready; cat -vT\n");
  await prints("42-ready");
  await press("Esc", "Escape");
  await press("Tab", "Tab");
  await press("Up", "ArrowUp");
  await page.keyboard.press("Enter");
  await prints("^[^I^[[A");
  if (phone) await button(page, "Ctrl").tap();
  await page.keyboard.press(phone ? "c" : "Control+c");
  await prints("^C");
  await review(page, "terminal");

  relay.cut();
  await page.getByText("Bridge is out of reach").waitFor();
  relay.mend();
  await page.locator("header").getByText("Running").waitFor();
  await page.keyboard.type("echo $((6 * 8))-back; exit\n");
  await prints("48-back");
  await prints("42-ready");
  await page.locator("header").getByText("Exited").waitFor();
  await button(page, "Terminal details").click();
  await button(page, "Close terminal").click();
  await button(page, "End it").click();
  await button(page, "Start session").waitFor();
});

scenario("a terminal shows the state of the agent in it", async (page) => {
  await button(page, "Open a terminal").click();
  await page.locator(".xterm-rows").getByText(/[$#]/).waitFor();
  await page.keyboard.insertText(`exec '${process.env.WEB_CODEX}' --no-daemon`);
  await page.keyboard.press("Enter");
  await page.locator("header p", { hasText: /(Needs you|Idle)\w+ · codex/ }).waitFor();
  await review(page, "agent");
  await button(page, "Terminal details").click();
  await button(page, "Close terminal").click();
  await button(page, "End it").click();
  await button(page, "Start session").waitFor();
});
