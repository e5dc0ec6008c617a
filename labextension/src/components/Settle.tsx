/** The rules that would settle a difference, or a group of them. */

import { useState } from "preact/hooks";
import type { Request, RuleOffer, RuleOffers } from "../generated";
import { useAsk } from "./context";
import { Button, field, useFocusOn, Waiting } from "./parts";

export function Rules(props: {
  about: Request;
  scoped?: boolean;
  onPick(offer: RuleOffer): void;
  onClose(): void;
}) {
  const { data, error } = useAsk<RuleOffers>(props.about);
  const [ownCase, setOwnCase] = useState(false);
  const ref = useFocusOn("button", Boolean(data));
  if (!data)
    return (
      <div aria-busy={!error}>
        <Waiting error={error} />
      </div>
    );
  return (
    <div class="vn-panel" ref={ref}>
      {data.offers.map((offer, position) => (
        <div key={offer.label} class="vn-line">
          <Button
            shortcut={`${position + 1}`}
            onPress={() => props.onPick({ ...offer, ownCase: ownCase || offer.ownCase })}
          >
            {offer.label}
          </Button>
          <span class="vn-muted">
            <code>{field(offer.path)}</code> in {ownCase || offer.ownCase ? "this case" : "every case"}
          </span>
        </div>
      ))}
      {!data.offers.length && <p class="vn-muted">No rule would settle this.</p>}
      <div class="vn-line">
        <Button shortcut="Escape" onPress={props.onClose}>
          Cancel
        </Button>
        {props.scoped && data.offers.some((offer) => !offer.ownCase) && (
          <label>
            <input type="checkbox" checked={ownCase} onChange={() => setOwnCase(!ownCase)} />
            Only for this case
          </label>
        )}
      </div>
    </div>
  );
}
