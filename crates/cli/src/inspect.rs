//! `meshtwin inspect`.

use anyhow::Result;
use meshtwin_optimizer::{Detail, Target};

use crate::args::Inspect;
use crate::host::Host;
use crate::model::Model;
use crate::{Status, batch, summary};

pub fn run(host: &dyn Host, args: &Inspect) -> Result<Status> {
    let mut options = args.shaping.options(host);
    options.detail = if args.json { Detail::Parts } else { Detail::Summary };
    options.advise = true;
    options.validate()?;
    let models = [Model::new(&args.input)];
    let tally = batch::run::<_, ()>(host, &[], &models, Model::name, |model, _| {
        let report = model.optimize(host, Target::Nowhere, &options, Some(&model.name()))?;
        host.data(&if args.json {
            report.to_json() + "\n"
        } else {
            summary::inspection(&model.name(), &report)
        })?;
        Ok(Status::Done)
    })?;
    Ok(tally.status)
}
