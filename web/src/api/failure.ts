// What the server says when a call fails.

export interface Message {
  kind: "outcome" | "warning" | "plan";
  text: string;
}

export interface Fault {
  kind?: "denied" | "absent" | "unsupported" | "read-only" | "cancelled" | "busy" | "failed";
  message: string;
  where?: string;
  next?: string;
}

export class Failure extends Error {
  constructor(
    readonly fault: Fault,
    /** Those of the statements that ran before it. */
    readonly messages: Message[] = [],
  ) {
    super(fault.message);
  }
}

export function asFailure(thrown: unknown): Failure {
  return thrown instanceof Failure ? thrown : new Failure({ message: String(thrown) });
}

export async function failureOf(response: Response): Promise<Failure> {
  const body = (await response.json().catch(() => null)) as { error?: Fault; messages?: Message[] } | null;
  const fault = body?.error?.message ? body.error : { message: `the server answered with status ${response.status}` };
  return new Failure(fault, body?.messages);
}
