import { useMutation } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import type { Role } from '#contracts';
import { useMay } from '../api/queries.js';
import { queryClient } from '../api/query-client.js';
import { Form, type Values } from './form.js';
import { Notice } from './notice.js';

interface ActionProps {
  label: string;
  icon?: LucideIcon;
  look?: 'primary' | 'danger';
  needs?: Role;
  perform: (values: Values, form: FormData) => Promise<unknown>;
  /** With a question, it is asked first, in a dialog that holds the children. */
  question?: string;
  /** The words of the dialog's button, where the label will not do. */
  answer?: string;
  children?: ReactNode;
}

function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <h2 id={heading}>{title}</h2>
      {children}
    </dialog>
  );
}

const closeDialogOf = (element: Element | null) => element?.closest('dialog')?.close();

/** A button that asks the API to do something. It is disabled for a role that may not, and shows any refusal. */
export function Action({
  label,
  icon: Icon,
  look,
  needs = 'operator',
  perform,
  question,
  answer,
  children,
}: ActionProps) {
  const allowed = useMay(needs);
  const [asking, setAsking] = useState(false);
  const back = useRef<HTMLButtonElement>(null);
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: (given: Parameters<typeof perform>) => perform(...given),
    onSuccess: () => closeDialogOf(back.current),
    onSettled: () => void queryClient.invalidateQueries(),
  });
  const submit: Parameters<typeof Form>[0]['onSubmit'] = (...given) => {
    if (!isPending) mutate(given);
  };
  const onClose = () => {
    setAsking(false);
    if (!isPending) reset();
  };

  return (
    <>
      <button
        className={`button ${look ?? ''}`}
        disabled={!allowed}
        aria-disabled={isPending || !allowed}
        title={allowed ? undefined : `This needs the ${needs} role.`}
        onClick={() => (question ? setAsking(true) : submit({}, new FormData()))}
      >
        {Icon && <Icon />}
        {question ? `${label}…` : label}
      </button>
      {(asking || error) && (
        <Dialog title={question ?? `${label} did not work`} onClose={onClose}>
          <Form onSubmit={submit}>
            {children}
            {error && <Notice tone="bad">{error.message}</Notice>}
            <div className="row end">
              <button ref={back} type="button" className="button" onClick={() => closeDialogOf(back.current)}>
                Go back
              </button>
              {question && (
                <button className={`button primary ${look ?? ''}`} aria-disabled={isPending}>
                  {isPending ? 'Working…' : (answer ?? label)}
                </button>
              )}
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}
