/** Running suites so that the verdict is CI's: a notebook's in a new kernel, a suite file's in a terminal. */
import type { JupyterFrontEnd } from "@jupyterlab/application";
import { type ISessionContext, showErrorMessage } from "@jupyterlab/apputils";
import { PathExt } from "@jupyterlab/coreutils";
import { NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import type { Kernel, Terminal } from "@jupyterlab/services";
import { reason } from "./server";

const AS_CI = "__import__('vibenb.notebook.as_ci', fromlist=['_'])";

/** All its suites, or one. `vibenb/notebook/as_ci.py` says which cells that takes. */
export async function runInNotebook(
  { content, context, sessionContext }: NotebookPanel,
  dialogs: ISessionContext.IDialogs,
  suite?: string,
): Promise<void> {
  try {
    await sessionContext.ready;
    if (!sessionContext.session?.kernel) await dialogs.selectKernel(sessionContext);
    const kernel = sessionContext.session?.kernel;
    if (!kernel) return;
    const atWork = content.widgets.some(
      ({ model }) => "executionState" in model && model.executionState === "running",
    );
    // Any cell that has run may have left something behind that CI will not have.
    if ((atWork || !(await isUnused(kernel))) && !(await dialogs.restart(sessionContext))) return;
    if (context.model.dirty) await context.save();
    if (context.model.dirty) return;
    const saved = [...content.widgets];
    const names = `${JSON.stringify(PathExt.basename(context.path))}, ${suite ? JSON.stringify(suite) : "None"}`;
    const indexes: number[] = JSON.parse(await evaluate(kernel, `${AS_CI}.begin(get_ipython(), ${names})`));
    const cells = saved.filter((_, index) => indexes.includes(index));
    await NotebookActions.runCells(content, cells, sessionContext);
  } catch (error) {
    await showErrorMessage("No suite was run", reason(error));
  }
}

/** In a terminal of its own, since an older one may be busy with anything. */
export async function runInTerminal(
  { commands, serviceManager }: JupyterFrontEnd,
  file: string,
  command: string,
): Promise<void> {
  const cwd = PathExt.dirname(file);
  if (!serviceManager.terminals.isAvailable() || !commands.hasCommand("terminal:create-new")) {
    return showErrorMessage("This JupyterLab has no terminals", `In the folder of ${file}, run: ${command}`);
  }
  const terminal = await commands.execute("terminal:create-new", { cwd });
  const session: Terminal.ITerminalConnection = terminal.content.session;
  session.send({ type: "stdin", content: [`${command}\r`] });
}

async function isUnused(kernel: Kernel.IKernelConnection): Promise<boolean> {
  if (kernel.status === "dead") return false;
  const { content } = await kernel.requestExecute({ code: "", silent: true }).done;
  return content.execution_count === 0;
}

async function evaluate(kernel: Kernel.IKernelConnection, expression: string): Promise<string> {
  const request = { code: "", silent: true, user_expressions: { value: expression } };
  const { content } = await kernel.requestExecute(request).done;
  if (content.status !== "ok") throw new Error("The kernel did not answer. Try again.");
  const value = content.user_expressions.value as { evalue: string; data?: { "text/plain": string } };
  if (!value.data) throw new Error(value.evalue);
  return value.data["text/plain"];
}
